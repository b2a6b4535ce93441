
// A structure's table of residues. A row is an index into the data's columns, which come in order of concern.

const SCREENFUL = 100;
const OPEN_AT_FIRST = 1;

// Each has a heading, a row's text, and what to sort by. Those with nothing in them are left out.
function tableColumns(data) {
  const { columns, terms } = data;
  const numeric = (name, values, show, more) => ({
    name,
    text: (row) => (values[row] === null || values[row] === "" ? "" : withMinus(show(values[row]))),
    key: (row) => parseFloat(values[row]),
    className: "number minor",
    ...more,
  });
  const angle = (term) => numeric(terms[term].symbol, terms[term].measured, String, { className: "number minor angle" });
  const fixed = (digits) => (value) => value.toFixed(digits);
  const all = [
    { name: "residue", text: (row) => columns.label[row], key: (row) => columns.place[row] },
    new Set(columns.model).size > 1 && numeric("model", columns.model, String, { className: "number" }),
    { name: "verdict", text: (row) => columns.category[row], key: (row) => row },
    numeric("bits", columns.bits, String, { className: "number" }),
    numeric("range", columns.range, String),
    { name: "check", text: (row) => failedChecks(data, row).join(", "), className: "minor" },
    ...["omega", "phi", "psi"].map(angle),
    { name: "rotamer", text: (row) => columns.rotamer[row], className: "minor" },
    numeric("backbone fit", columns.backbone_fit, fixed(2)),
    numeric("side-chain fit", columns.sidechain_fit, fixed(2)),
    columns.b_factor.some(Boolean) && numeric("B or pLDDT", columns.b_factor, fixed(0)),
  ];
  return all.filter((column) => column && columns.label.some((_, row) => column.text(row)));
}

// The checks that do not favor a row, the deciding one first.
function failedChecks({ checks, columns, categories }, row) {
  const failed = Object.keys(checks).filter((name) => checks[name].category[row] < categories.indexOf("favored"));
  return failed.sort(comparing((name) => name !== columns.check[row], 1));
}

class Filters {
  constructor(parent, data, changed) {
    this.data = data;
    this.form = add(parent, "form", { className: "controls", oninput: changed, onsubmit: (event) => event.preventDefault() });
    const { columns } = data;
    const distinct = (column) => [...new Set(column)].sort((a, b) => String(a).localeCompare(b, "en", { numeric: true }));
    const flags = ["borderline", "reviewed"].filter((name) => columns[name].some(Boolean));
    this.addChoice("show", "all residues", [...data.categories, ...flags]);
    this.addChoice("check", "any", Object.keys(data.checks));
    this.addChoice("chain", "all", distinct(columns.chain));
    this.addChoice("model", "all", distinct(columns.model));
    const limits = add(this.form, "label", { textContent: "B or pLDDT", hidden: !columns.b_factor.some(Boolean) });
    for (const name of ["from", "to"]) {
      add(limits, "input", { name, type: "number", step: "any", placeholder: name, ariaLabel: `B or pLDDT ${name}` });
    }
    const find = add(this.form, "label", { textContent: "find", className: "find" });
    add(find, "input", { name: "find", type: "search", placeholder: "B:304, Ala 304, A 10-20, cis", autocomplete: "off" });
  }

  addChoice(name, everything, values) {
    const select = add(add(this.form, "label", { textContent: name, hidden: values.length < 2 }), "select", { name });
    select.add(new Option(everything));
    for (const value of values) select.add(new Option(value === "" ? "(none)" : value, value));
  }

  // Null where nothing is chosen.
  value(name) {
    const control = this.form.elements[name];
    return (control.selectedIndex ?? control.value.trim().length) ? control.value : null;
  }

  // What is chosen, in words.
  describe() {
    return [...this.form.elements].filter(({ name }) => this.value(name) !== null).map(({ name, value }) => `${name} ${value}`);
  }

  test() {
    const { columns, checks, categories } = this.data;
    const [show, check, chain, model, from, to, find] = ["show", "check", "chain", "model", "from", "to", "find"].map((name) => this.value(name));
    const isCategory = categories.includes(show);
    // With a check chosen, a category is that check's own: the side-chain outliers, say, whatever their backbone.
    const category = (row) => (check ? categories[checks[check].category[row]] : columns.category[row]);
    const tests = [
      show && (isCategory ? (row) => category(row) === show : (row) => columns[show][row]),
      check && !isCategory && ((row) => failedChecks(this.data, row).includes(check)),
      chain !== null && ((row) => columns.chain[row] === chain),
      model && ((row) => columns.model[row] === Number(model)),
      from && ((row) => (columns.b_factor[row] ?? NaN) >= Number(from)),
      to && ((row) => (columns.b_factor[row] ?? NaN) <= Number(to)),
      find && searchFor(find, columns),
    ].filter(Boolean);
    return (row) => tests.every((test) => test(row));
  }
}

class ResidueTable {
  // `charts` is told of the row in hand, and is where "show in the plots" leads.
  constructor(section, data, charts) {
    Object.assign(this, { data, charts, columns: tableColumns(data), lines: new Map() });
    this.order = data.columns.label.map((_, row) => row);
    this.opened = new Set(this.order.slice(0, OPEN_AT_FIRST).filter((row) => data.columns.plots[row]));
    add(section, "h3", { textContent: "Residues" });
    this.filters = new Filters(section, data, () => this.fill());
    this.count = add(section, "p", { className: "count", role: "status" });
    this.earlier = add(section, "button", { textContent: "Show earlier", className: "more", onclick: () => this.extend(-1) });
    this.table = add(section, "table", { className: "residues" });
    this.more = add(section, "button", { textContent: "Show more", className: "more", onclick: () => this.extend(1) });
    const heading = add(add(this.table, "thead"), "tr");
    for (const { name, text, key = text, className = "" } of this.columns) {
      const cell = addSortingHeading(heading, name, (sign) => this.sort(key, sign), { className });
      if (name === "verdict") cell.setAttribute("aria-sort", "ascending");
    }
    this.fill();
  }

  sort(key, sign) {
    const keys = this.data.columns.label.map((_, row) => key(row));
    this.order.sort((a, b) => a - b).sort(comparing((row) => keys[row], sign));
    this.fill();
  }

  fill() {
    this.matching = this.order.filter(this.filters.test());
    this.show(0, SCREENFUL);
  }

  // Only a stretch of the matching rows is in the page, which keeps a ribosome quick.
  show(start, stop) {
    [this.start, this.stop] = [Math.max(start, 0), Math.min(stop, this.matching.length)];
    this.render(this.matching.slice(this.start, this.stop));
    this.earlier.hidden = this.start === 0;
    this.more.hidden = this.stop === this.matching.length;
    const part = this.earlier.hidden && this.more.hidden ? "" : ` Rows ${this.start + 1} to ${this.stop} are shown.`;
    this.count.textContent = `${this.tally(this.matching)}.${part}`;
  }

  // In the summary's terms: a residue counts by its worst conformer.
  tally(rows) {
    const residues = rows.filter((row) => this.data.columns.counted[row]).length;
    const others = rows.length - residues;
    return counted(residues, "residue") + (others ? `, and ${counted(others, "row")} of conformers that are not their residue’s worst` : "");
  }

  render(rows) {
    this.lines = new Map(rows.map((row) => [row, this.lines.get(row) ?? this.lineOf(row)]));
    const bodies = document.createDocumentFragment();
    for (const line of this.lines.values()) bodies.append(line);
    this.table.replaceChildren(this.table.tHead, bodies);
  }

  // The keyboard's focus goes on to the first new row, as the button may be gone.
  extend(way) {
    const next = this.matching[way > 0 ? this.stop : this.start - 1];
    this.show(this.start - (way < 0) * SCREENFUL, this.stop + (way > 0) * SCREENFUL);
    this.lines.get(next).querySelector("button").focus();
  }

  // Open a row and go to it, dropping the filters if they hide it.
  goTo(row) {
    if (!this.matching.includes(row)) {
      this.filters.form.reset();
      this.fill();
    }
    const place = this.matching.indexOf(row);
    if (!this.lines.has(row)) this.show(place - SCREENFUL / 2, place + SCREENFUL / 2);
    this.toggle(row, true);
    this.choose(row);
    this.lines.get(row).scrollIntoView({ block: "center" });
    this.lines.get(row).querySelector("button").focus({ preventScroll: true });
  }

  choose(row) {
    this.lines.get(this.chosen)?.classList.remove("chosen");
    this.lines.get((this.chosen = row)).classList.add("chosen");
    this.charts.choose(row);
  }

  // Every matching row; but with no filter, the favored ones would be mere pages.
  preparePrint() {
    const { category, why } = this.data.columns;
    const filters = this.filters.describe();
    const rows = filters.length ? this.matching : this.matching.filter((row) => category[row] !== "favored" || why[row]);
    this.render(rows);
    this.count.textContent = `${this.tally(rows)}: ${filters.join(", ") || "all but the favored ones that need no remark"}.`;
  }

  lineOf(row) {
    const { columns } = this.data;
    const body = Object.assign(document.createElement("tbody"), { className: row === this.chosen ? "chosen" : "" });
    const line = add(body, "tr", { className: "line" });
    for (const { name, text, className = "" } of this.columns) {
      const cell = add(line, "td", { className });
      if (name === "residue") add(cell, "button", { textContent: text(row), className: "plain opener", ariaExpanded: false });
      else if (name === "verdict") this.addVerdict(cell, row);
      else cell.textContent = text(row);
    }
    line.onclick = () => {
      this.toggle(row, !this.opened.has(row));
      this.choose(row);
    };
    const words = [columns.why[row], columns.comment[row] && `Comment: ${columns.comment[row]}`].filter(Boolean);
    if (words.length) this.addWide(body, "why").textContent = words.join(" ").replace(/ -(?=\d)/g, " −");
    if (this.opened.has(row)) this.toggle(row, true, body);
    return body;
  }

  addVerdict(cell, row) {
    const { columns } = this.data;
    add(cell, "span", { textContent: columns.category[row], className: `dot ${columns.category[row]}` });
    for (const name of ["borderline", "reviewed"]) {
      if (columns[name][row]) cell.append(" ", add(cell, "span", { textContent: name, className: `tag ${name}` }));
    }
  }

  addWide(body, className) {
    return add(add(body, "tr", { className }), "td", { colSpan: this.columns.length });
  }

  toggle(row, open, body = this.lines.get(row)) {
    body.querySelector(".details")?.remove();
    body.querySelector(".opener").setAttribute("aria-expanded", open);
    this.opened[open ? "add" : "delete"](row);
    if (!open) return;
    const cell = this.addWide(body, "details");
    if (this.charts.has(row)) {
      add(cell, "button", { textContent: "Show in the overview ↑", className: "back" }).onclick = () => {
        this.choose(row);
        this.charts.reveal();
      };
    }
    fillDetails(cell, this.data, row);
  }
}
