
// What opens under a residue: its angles, each check's bits, and its plots.

const PLOT_KEY = "Red is the outlier line, amber the favored line, and blue the training set.";
const COMMON_KEY = "A plot “of any” residue ignores this one’s other angles, which its verdict does not.";

function fillDetails(parent, data, row) {
  const angles = Object.values(data.terms).filter((term) => term.measured[row] !== null);
  addFacts(parent, angles.map((term) => [term.symbol, `${withMinus(term.measured[row])}°`]));
  const checks = Object.entries(data.checks).filter(([, check]) => check.bits[row]);
  addFacts(parent, checks.map(([name, check]) => [name, withMinus(check.bits[row]), data.categories[check.category[row]]]));
  const kinds = data.kinds.filter((kind) => chanceOf(data, kind, row) !== null);
  const fields = kinds.flatMap((kind) => kind.fields).filter((name) => ![null, ""].includes(data.columns[name][row]));
  addFacts(parent, [
    ...kinds.map((kind) => [`chance of a wrong ${kind.subject}`, inPercent(chanceOf(data, kind, row))]),
    ...fields.map((name) => [name.replaceAll("_", " "), withMinus(data.columns[name][row])]),
  ]);

  if (data.columns.unanswered[row]) {
    const { chain, number, icode } = data.columns;
    const residue = `${chain[row] && `${chain[row]}:`}${number[row]}${icode[row]}`;
    const options = [data.columns.altloc[row] && ` --altloc ${data.columns.altloc[row]}`, data.columns.identity ? ` --model ${data.columns.model[row]}` : ""];
    add(add(parent, "p", { className: "facts", textContent: "For its cure:" }), "code", { textContent: `phisical suggest MODEL ${residue}${options.join("")}` });
  }

  const own = data.columns.plots[row] || [];
  const covered = (terms) => own.some((plot) => terms.every((term) => plot.terms.includes(term)));
  const common = data.plotSets[data.columns.plotSet[row]].filter((plot) => !covered(plot.terms) && placeIn(plot, data, row));
  const gallery = add(parent, "div", { className: "gallery" });
  for (const plot of own) addFigure(gallery, plot.title, plot.frame).insertAdjacentHTML("beforeend", plot.drawing);
  for (const plot of common) addCommonPlot(gallery, plot, data, row);
  for (const caption of gallery.querySelectorAll("figcaption")) Object.assign(caption.dataset, { residue: data.columns.label[row] }, data.whose && { whose: data.whose });
  if (gallery.children.length) add(parent, "small", { textContent: `${PLOT_KEY} ${common.length ? COMMON_KEY : ""}` });
}

function chanceOf(data, kind, row) {
  return data.columns[`${kind.name}_chance`][row];
}

function inPercent(chance) {
  return chance ? `${chance}%` : "<1%";
}

function addFacts(parent, facts, className = "facts") {
  const line = add(parent, "p", { className });
  for (const [name, value, category] of facts) {
    add(add(line, "span", { textContent: `${name} `, className: category ? `dot ${category}` : "" }), "b", { textContent: value });
  }
}

// Returns its SVG.
function addFigure(gallery, title, frame) {
  const figure = add(gallery, "figure");
  add(figure, "figcaption", { textContent: title });
  figure.append(document.getElementById(frame).content.cloneNode(true));
  return figure.querySelector("svg");
}

// The residue's place along each plotted term, from 0 to 1; null if it lacks a term or lies outside.
function placeIn(plot, data, row) {
  const place = plot.terms.map((term, axis) => {
    const [[low, high], angle] = [plot.limits[axis], data.terms[term].drawn[row]];
    return angle === null ? NaN : ((angle - low + 720) % 360) / (high - low);
  });
  return place.every((part) => part <= 1) ? place : null;
}

function addCommonPlot(gallery, plot, data, row) {
  const svg = addFigure(gallery, plot.title + (data.columns.mirrored[row] ? ", mirrored to L" : ""), plot.frame);
  svg.append(...document.getElementById(plot.lines).content.cloneNode(true).firstChild.children);
  const side = svg.viewBox.baseVal.height;
  const [x, y] = placeIn(plot, data, row).map((part) => part * side);
  if (y === undefined) addShape(svg, "path", { d: `M${x} 0V${side}`, class: "here" });
  else addShape(svg, "circle", { cx: x, cy: side - y, r: 7, fill: "#fff" });
}
