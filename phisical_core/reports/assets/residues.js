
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
  const share = (name, values, className) => ({ name, className, first: -1, text: (row) => values[row], key: (row) => parseFloat(values[row].replace(/[<>]/, "")) });
  const chances = columns.label.map((_, row) => data.kinds.map((kind) => chanceOf(data, kind, row)).sort(comparing((chance) => chance, -1))[0]);
  const fixed = (digits) => (value) => value.toFixed(digits);
  const all = [
    { name: "residue", text: (row) => columns.label[row], key: (row) => columns.place[row] },
    columns.identity && share("outlier in", columns.outlierShare, "number"),
    columns.identity && columns.mistake.some(Boolean) && share("named in", columns.namedShare, "number minor"),
    columns.identity && numeric("model", columns.model, String),
    { name: "verdict", text: (row) => columns.category[row], key: null },
    numeric("chance of mistake", chances, inPercent, { first: -1 }),
    numeric("bits", columns.bits, String, { className: "number" }),
    numeric("range", columns.range, String, { className: "number minor slight" }),
    { name: "check", text: (row) => failedChecks(data, row).join(", "), className: "minor slight" },
    ...["omega", "phi", "psi"].map(angle),
    { name: "rotamer", text: (row) => columns.rotamer[row], className: "minor slight" },
    numeric("backbone fit", columns.backbone_fit, fixed(2)),
    numeric("side-chain fit", columns.sidechain_fit, fixed(2)),
    columns.b_factor.some(Boolean) && numeric("B or pLDDT", columns.b_factor, fixed(0)),
  ];
  return all.filter((column) => column && (column.name === "verdict" || columns.label.some((_, row) => column.text(row))));
}

// The checks that do not favor a row, the deciding one first.
function failedChecks({ checks, columns, categories }, row) {
  const failed = Object.keys(checks).filter((name) => checks[name].category[row] < categories.indexOf("favored"));
  return failed.sort(comparing((name) => name !== columns.check[row], 1));
}

class ResidueTable {
  // `charts` is told of the row in hand, and is where "show in the plots" leads.
  constructor(section, data, charts) {
    Object.assign(this, { data, charts, columns: tableColumns(data), lines: new Map(), opened: new Set() });
    add(section, "h3", { textContent: "Residues" });
    this.filters = new Filters(section, data, () => this.fill());
    this.count = add(section, "p", { className: "count", role: "status" });
    this.earlier = add(section, "button", { textContent: "Show earlier", className: "more", onclick: () => this.extend(-1) });
    this.table = add(section, "table", { className: "residues" });
    this.more = add(section, "button", { textContent: "Show more", className: "more", onclick: () => this.extend(1) });
    const head = add(this.table, "thead");
    if (data.whose) add(add(head, "tr", { className: "whose" }), "td", { textContent: data.whose, colSpan: this.columns.length });
    const heading = (this.heading = add(head, "tr"));
    for (const { name, className = "", first } of this.columns) {
      addSortingHeading(heading, name, (sign) => this.sort(name, sign), { className, first });
    }
    this.sort("verdict", 1);
    for (const row of this.matching.slice(0, OPEN_AT_FIRST)) this.toggle(row, Boolean(data.columns.plots[row]));
  }

  // What the browser's history keeps.
  get view() {
    const { sorting, start, stop, chosen } = this;
    return { filters: this.filters.chosen, sorting, start, stop, chosen, opened: [...this.opened] };
  }

  // The page may have been written anew since, with other rows and columns.
  set view({ filters, sorting, start, stop, chosen, opened }) {
    Object.assign(this, { chosen, opened: new Set(opened), lines: new Map() });
    this.filters.chosen = filters;
    this.sort(this.columns.some(({ name }) => name === sorting.name) ? sorting.name : "verdict", sorting.sign);
    if (start < this.matching.length) this.show(start, Math.max(stop, start + SCREENFUL));
    this.charts.choose(chosen ?? null);
  }

  // By "verdict" is in order of concern.
  sort(name, sign) {
    const place = this.columns.findIndex((column) => column.name === name);
    this.sorting = { name, sign };
    markSorted(this.heading.cells[place], sign);
    this.fill();
  }

  fill() {
    const { identity, listed, label } = this.data.columns;
    const { name, sign } = this.sorting;
    const { text, key = text } = this.columns.find((column) => column.name === name);
    let rows = [...label.keys()].filter(this.filters.test());
    const passing = new Set(rows);
    this.charts.draw((row) => passing.has(row), this.filters.describe());
    if (this.filters.once) {
      const [seen, ranks] = [new Set(), new Map()];
      listed.forEach((rank, row) => rank && ranks.set(identity[row], rank));
      rows = rows.sort(comparing((row) => listed[row], -1)).filter((row) => !seen.has(identity[row]) && seen.add(identity[row]));
      rows.sort(comparing((row) => ranks.get(identity[row]) ?? 0, -1));
    }
    const keys = key && label.map((_, row) => key(row));
    this.matching = key ? rows.sort(comparing((row) => keys[row], sign)) : sign > 0 ? rows : rows.reverse();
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
    if (this.filters.once) return `${counted(rows.length, "residue")}, each by its worst model`;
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
      this.filters.chosen = this.data.columns.identity ? [["model", this.data.columns.model[row]]] : [];
      this.fill();
    }
    const place = this.matching.indexOf(row);
    if (!this.lines.has(row)) this.show(place - SCREENFUL / 2, place + SCREENFUL / 2);
    this.toggle(row, true);
    this.choose(row);
    // In the middle; or if it is too tall for that, with its name just under the table's heading.
    const { top, height } = this.lines.get(row).getBoundingClientRect();
    scrollBy(0, top - Math.max((innerHeight - height) / 2, this.table.tHead.offsetHeight));
    this.lines.get(row).querySelector("button").focus({ preventScroll: true });
  }

  choose(row) {
    this.lines.get(this.chosen)?.classList.remove("chosen");
    this.lines.get((this.chosen = row)).classList.add("chosen");
    this.charts.choose(row);
  }

  // Every matching row; but with no filter, the favored ones would be mere pages.
  preparePrint() {
    const { category, why, unconfident, later } = this.data.columns;
    const filters = this.filters.describe();
    const rows = filters.length ? this.matching : this.matching.filter((row) => later[row] || ((category[row] !== "favored" || why[row]) && !unconfident[row]));
    this.render(rows);
    this.count.textContent = `${this.tally(rows)}: ${filters.join(", ") || `all but the ${"unconfident ones, and the ".repeat(unconfident.some(Boolean))}favored ones that need no remark`}.`;
  }

  lineOf(row) {
    const { columns } = this.data;
    const body = Object.assign(document.createElement("tbody"), { className: row === this.chosen ? "chosen" : "" });
    body.classList.toggle("mistake", Boolean(columns.mistake[row]) && !columns.reviewed[row] && !columns.cleared[row]);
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
    const words = [columns.why[row], columns.copies[row], columns.comment[row] && `Comment: ${columns.comment[row]}`].filter(Boolean);
    if (words.length) this.addWide(body, "why").textContent = words.join(" ").replace(/ -(?=\d)/g, " −");
    if (columns.comparison[row]) add(this.addWide(body, "why"), "pre", { textContent: columns.comparison[row], className: "comparison" });
    if (this.opened.has(row)) this.toggle(row, true, body);
    return body;
  }

  addVerdict(cell, row) {
    const { columns } = this.data;
    if (columns.mistake[row]) cell.append(add(cell, "span", { textContent: columns.mistake[row], className: columns.cleared[row] ? "tag struck" : "tag mistake" }), " ");
    add(cell, "span", { textContent: columns.category[row], className: `dot ${columns.category[row]}` });
    for (const name of TAGS) {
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
        asStep(() => this.charts.reveal());
      };
    }
    const minor = this.columns.filter(({ text, className = "" }) => /minor(?! angle)/.test(className) && text(row));
    addFacts(cell, minor.map(({ name, text }) => [name, text(row)]), "facts also");
    fillDetails(cell, this.data, row);
  }
}
