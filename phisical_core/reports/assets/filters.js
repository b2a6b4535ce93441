
// The controls above a table of residues.

const EVERY_MODEL = "all";

class Filters {
  constructor(parent, data, changed) {
    this.data = data;
    this.form = add(parent, "form", { className: "controls", autocomplete: "off", oninput: changed, onsubmit: (event) => event.preventDefault() });
    const { columns } = data;
    const distinct = (column) => [...new Set(column)].sort((a, b) => String(a).localeCompare(b, "en", { numeric: true }));
    const flags = (...names) => names.filter((name) => columns[name].some(Boolean));
    this.addChoice("show", "all residues", [...flags("mistake"), ...data.categories, ...flags("borderline", "reviewed", "later", "unconfident", "no density")]);
    this.addChoice("check", "any", Object.keys(data.checks));
    this.addChoice("chain", "all", distinct(columns.chain));
    this.addChoice("model", "each residue once", columns.identity ? [EVERY_MODEL, ...distinct(columns.model)] : []);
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
    return (control.selectedIndex ?? control.value.trim().length) > 0 ? control.value : null;
  }

  // Whether a residue of an ensemble has one row, and not one for each model.
  get once() {
    return Boolean(this.data.columns.identity) && this.value("model") === null;
  }

  // What is chosen, as pairs of a name and a value.
  get chosen() {
    return [...this.form.elements].filter(({ name }) => this.value(name) !== null).map(({ name, value }) => [name, value]);
  }

  set chosen(pairs) {
    this.form.reset();
    for (const [name, value] of pairs) this.form.elements[name].value = value;
  }

  // What is chosen, in words.
  describe() {
    return this.chosen.map((pair) => pair.join(" "));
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
      model && model !== EVERY_MODEL && ((row) => columns.model[row] === Number(model)),
      from && ((row) => (columns.b_factor[row] ?? NaN) >= Number(from)),
      to && ((row) => (columns.b_factor[row] ?? NaN) <= Number(to)),
      find && searchFor(find, this.data),
    ].filter(Boolean);
    return (row) => tests.every((test) => test(row));
  }
}
