
// The dots of a structure's two overview plots. Hovering names a residue, and a click or Enter goes to its row.

const REACH = 12; // pixels from a dot that still pick it
const OUTLINES = [
  (r) => `m${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`,
  (r) => `m0 ${-1.4 * r}l${1.25 * r} ${2.2 * r}h${-2.5 * r}z`,
  (r) => `m0 ${-1.6 * r}l${1.6 * r} ${1.6 * r}l${-1.6 * r} ${1.6 * r}l${-1.6 * r} ${-1.6 * r}z`,
];

class Chart {
  constructor(figure, dots, data, owner) {
    Object.assign(this, { dots, data, svg: figure.querySelector("svg") });
    if (data.whose) figure.firstChild.dataset.whose = data.whose;
    this.ring = addShape(this.svg, "circle", { r: 9, class: "ring", visibility: "hidden" });
    this.tip = add(this.svg.parentNode, "div", { className: "tip", hidden: true, role: "status" });

    this.svg.tabIndex = 0;
    this.svg.setAttribute("aria-label", `${figure.firstChild.textContent}. Arrow keys step from the worst residue; Enter goes to its row.`);
    this.svg.onpointermove = (event) => owner.mark(this.rowAt(event) ?? owner.chosen, this.rowAt(event) === null ? null : this);
    this.svg.onpointerleave = this.svg.onblur = () => owner.mark(owner.chosen);
    this.svg.onclick = (event) => this.rowAt(event) !== null && owner.picked(this.rowAt(event));
    this.svg.onkeydown = (event) => {
      const way = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
      if (way) owner.choose(this.beside(owner.chosen, way), this);
      else if (event.key === "Enter" && owner.chosen !== null) owner.picked(owner.chosen);
      else return;
      event.preventDefault();
    };
  }

  // The dots of the rows that do not pass are pale.
  draw(passes) {
    const { dots, data } = this;
    this.shown = [...dots.rows.keys()].filter((dot) => passes(dots.rows[dot]));
    const radius = this.shown.length < 600 ? 3.5 : this.shown.length < 3000 ? 2.75 : 1.75;
    const pathOf = (some, size) => {
      const outlines = OUTLINES.map((outline) => outline(size));
      return some.map((dot) => `M${dots.x[dot]} ${dots.y[dot]}${outlines[dots.shape[dot]]}`).join("");
    };
    const [layer, shown] = [this.svg.querySelector("g"), new Set(this.shown)];
    layer.replaceChildren();
    addShape(layer, "path", { d: pathOf([...dots.rows.keys()].filter((dot) => !shown.has(dot)), 1.75), class: "dots passed" });
    // One path to a category draws a ribosome at once, and prints as vectors. The worst go on top.
    for (const [index, name] of [...data.categories.entries()].reverse()) {
      addShape(layer, "path", { d: pathOf(this.shown.filter((dot) => dots.category[dot] === index), radius), class: `dots ${name}` });
    }
    const ringed = dots.ringed.filter((dot) => shown.has(dot)).slice(0, dots.mostRings);
    const halos = ringed.map((dot) => `M${dots.x[dot]} ${dots.y[dot]}${OUTLINES[0](2 * radius)}`).join("");
    addShape(layer, "path", { d: halos, class: "halos mistake", "stroke-width": radius / 2 });
    const labels = new Set(this.shown.map((dot) => data.columns.label[dots.rows[dot]]));
    for (const name of this.svg.querySelectorAll(".name")) name.style.visibility = labels.has(name.textContent) ? "" : "hidden";
  }

  // The next row either way, in order of concern.
  beside(row, way) {
    const rows = this.shown.map((dot) => this.dots.rows[dot]).sort((a, b) => a - b);
    return rows[Math.max(rows.indexOf(row) + way, 0)] ?? row;
  }

  // A pale dot is picked only if no other is within reach.
  rowAt(event) {
    return this.nearest(event, this.shown) ?? this.nearest(event, this.dots.rows.keys());
  }

  nearest({ clientX, clientY }, dots) {
    const toUnits = this.svg.getScreenCTM().inverse();
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(toUnits);
    let [nearest, least] = [null, REACH * toUnits.a];
    for (const dot of dots) {
      const distance = Math.hypot(this.dots.x[dot] - x, this.dots.y[dot] - y);
      if (distance < least) [nearest, least] = [this.dots.rows[dot], distance];
    }
    return nearest;
  }

  mark(row, named) {
    const dot = this.dots.rows.indexOf(row);
    this.ring.setAttribute("visibility", dot < 0 ? "hidden" : "visible");
    this.tip.hidden = dot < 0 || !named;
    this.svg.style.cursor = this.tip.hidden ? "" : "pointer";
    if (dot < 0) return;
    const [x, y, { width, height }] = [this.dots.x[dot], this.dots.y[dot], this.svg.viewBox.baseVal];
    this.ring.setAttribute("cx", x);
    this.ring.setAttribute("cy", y);
    this.tip.replaceChildren();
    describeRow(this.tip, this.data, row);
    // It slides along with the dot, and so stays within the plot's width.
    Object.assign(this.tip.style, { left: `${(100 * x) / width}%`, top: `${(100 * y) / height}%` });
    this.tip.style.translate = `${(-100 * x) / width}% ${y < height / 4 ? "16px" : "calc(-100% - 16px)"}`;
  }
}

function describeRow(tip, { columns, terms }, row) {
  const model = columns.model.some((other) => other !== columns.model[row]) ? `, model ${columns.model[row]}` : "";
  add(tip, "b", { textContent: columns.label[row] + model });
  if (columns.mistake[row]) add(tip, "div", { textContent: columns.mistake[row], className: "dot mistake" });
  const bits = columns.bits[row] && `, ${withMinus(columns.bits[row])} bits by ${columns.check[row]}`;
  add(tip, "div", { textContent: columns.category[row] + bits, className: `dot ${columns.category[row]}` });
  const angles = [terms.phi, terms.psi].filter((term) => term.measured[row] !== null);
  const mirrored = columns.mirrored[row] ? " (D: drawn mirrored)" : "";
  add(tip, "div", { textContent: angles.map((term) => `${term.symbol} ${withMinus(term.measured[row])}°`).join(", ") + mirrored });
}

// Both plots, which ring the same residue.
class Overview {
  constructor(section, data, picked) {
    Object.assign(this, { picked, chosen: null, element: section.querySelector(".charts") });
    this.charts = data.charts.map((dots, index) => new Chart(this.element.children[index], dots, data, this));
    this.note = Object.assign(document.createElement("p"), { className: "quiet filtered" });
    this.element.after(this.note);
  }

  // `filters` says in words which rows pass.
  draw(passes, filters) {
    for (const chart of this.charts) chart.draw(passes);
    this.note.textContent = filters.length ? `In colour: only what the table’s filters keep (${filters.join(", ")}).` : "";
  }

  has(row) {
    return this.charts.some((chart) => chart.dots.rows.includes(row));
  }

  // Ring a row for the moment, and name it in one of the plots.
  mark(row, namedIn = null) {
    for (const chart of this.charts) chart.mark(row, chart === namedIn);
  }

  choose(row, namedIn = null) {
    this.mark((this.chosen = row), namedIn);
  }

  reveal() {
    const chart = this.charts.find((each) => each.dots.rows.includes(this.chosen));
    chart.svg.closest("figure").scrollIntoView({ block: "nearest" });
    chart.svg.focus({ preventScroll: true });
    this.mark(this.chosen, chart);
  }
}
