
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
    const radius = dots.rows.length < 600 ? 3.5 : dots.rows.length < 3000 ? 2.75 : 1.75;
    const outlines = OUTLINES.map((outline) => outline(radius));
    // One path to a category draws a ribosome at once, and prints as vectors. The worst go on top.
    const paths = data.categories.map(() => []);
    dots.rows.forEach((_, dot) => paths[dots.category[dot]].push(`M${dots.x[dot]} ${dots.y[dot]}${outlines[dots.shape[dot]]}`));
    const layer = this.svg.querySelector("g");
    for (const [index, name] of [...data.categories.entries()].reverse()) {
      addShape(layer, "path", { d: paths[index].join(""), class: `dots ${name}` });
    }
    const halo = OUTLINES[0](2 * radius);
    const halos = dots.ringed.map((dot) => `M${dots.x[dot]} ${dots.y[dot]}${halo}`).join("");
    addShape(layer, "path", { d: halos, class: "halos mistake", "stroke-width": radius / 2 });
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

  // The next row either way, in order of concern.
  beside(row, way) {
    const rows = [...this.dots.rows].sort((a, b) => a - b);
    return rows[Math.max(rows.indexOf(row) + way, 0)] ?? row;
  }

  rowAt({ clientX, clientY }) {
    const toUnits = this.svg.getScreenCTM().inverse();
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(toUnits);
    let [nearest, least] = [null, REACH * toUnits.a];
    this.dots.rows.forEach((row, dot) => {
      const distance = Math.hypot(this.dots.x[dot] - x, this.dots.y[dot] - y);
      if (distance < least) [nearest, least] = [row, distance];
    });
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
    this.element.scrollIntoView({ block: "nearest" });
    chart.svg.focus();
    this.mark(this.chosen, chart);
  }
}
