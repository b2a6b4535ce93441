
// Puts the page together: the table of contents, then each structure as it comes into view.

const BUILT_AT_ONCE = 3;
const sections = [...document.querySelectorAll("section")];
const structures = sections.filter((section) => section.classList.contains("structure"));
const tables = new Map();

const ambiguous = new Set(sections.map((section) => section.dataset.name)).size < sections.length;

function nameOf(section) {
  return ambiguous ? section.querySelector("h2").textContent : section.dataset.name;
}

// `whose` names the structure, on a page that has several.
function dataOf(section) {
  return { ...JSON.parse(section.querySelector("script").textContent), whose: sections.length > 1 ? nameOf(section) : "" };
}

// In the table for a paper, and at the top of each printed page.
function nameStructure(section, index) {
  const line = section.querySelector(".paper tbody")?.insertRow(0);
  for (const textContent of line ? ["Structure", nameOf(section)] : []) add(line, "td", { textContent });
  section.style.page = `structure-${index}`;
  const margin = `@top-left { content: "${CSS.escape(nameOf(section))}"; font: 8pt system-ui, sans-serif; }`;
  add(document.head, "style", { textContent: `@page structure-${index} { ${margin} }` });
}

function build(section) {
  if (!tables.has(section)) {
    const data = dataOf(section);
    const overview = new Overview(section, data, (row) => asStep(() => tables.get(section).goTo(row)));
    tables.set(section, new ResidueTable(section, data, overview));
    for (const link of section.querySelectorAll("[data-row]")) link.onclick = () => overview.picked(Number(link.dataset.row));
    section.querySelector(".paper button")?.addEventListener("click", copyForPaper);
  }
  return tables.get(section);
}

// As a selection, which pastes as a table into a word processor and as tabbed lines elsewhere.
function copyForPaper({ target }) {
  getSelection().selectAllChildren(target.closest(".paper").querySelector(".scrolls"));
  target.textContent = document.execCommand("copy") ? "Copied" : "Selected: now copy it";
}

function addContents() {
  const nav = Object.assign(document.createElement("nav"), { className: "scrolls", id: "contents", ariaLabel: "Contents" });
  const failed = sections.length - structures.length;
  add(nav, "h3", { textContent: `${counted(structures.length, "structure")} checked` + (failed ? `, ${counted(failed, "file")} not` : "") });
  const table = add(nav, "table", { className: "wraps" });
  const [heading, body] = [add(add(table, "thead"), "tr"), add(table, "tbody")];
  const entries = new Map(structures.map((section) => [section, JSON.parse(section.dataset.contents)]));
  const names = [...new Set([...entries.values()].flatMap(Object.keys))];
  sections.forEach((section, index) => {
    section.id = `file-${index + 1}`;
    const title = section.querySelector("h2");
    const line = add(body, "tr");
    add(add(line, "td"), "a", { href: `#${section.id}`, textContent: nameOf(section) });
    if (entries.has(section)) {
      for (const name of names) add(line, "td", { textContent: entries.get(section)[name], className: "number" }).dataset.label = name;
    } else add(line, "td", { textContent: section.querySelector(".failure").textContent, colSpan: names.length, className: "failed" });
    title.before(add(section, "a", { href: "#contents", textContent: "Contents ↑", className: "up" }));
  });
  ["file", ...names].forEach((name, column) => {
    const shown = (line) => line.cells[column]?.textContent ?? "";
    const key = column ? (line) => parseFloat(shown(line).replaceAll(",", "").replace("−", "-")) : shown;
    const sort = (sign) => body.append(...[...body.rows].sort(comparing(key, sign)));
    addSortingHeading(heading, name, sort, column ? { className: "number", first: -1 } : {});
  });
  sections[0].before(nav);
}

if (sections.length > 1) {
  addContents();
  structures.forEach(nameStructure);
}
structures.slice(0, BUILT_AT_ONCE).forEach(build);
const nearing = new IntersectionObserver((seen) => seen.filter((each) => each.isIntersecting).forEach((each) => build(each.target)));
structures.forEach((section) => nearing.observe(section));

followViews();

let openedForPrint = [];
addEventListener("beforeprint", () => {
  openedForPrint = [...document.querySelectorAll(".paper:not([open])")];
  for (const paper of openedForPrint) paper.open = true;
  for (const section of structures) build(section).preparePrint();
});
addEventListener("afterprint", () => {
  for (const paper of openedForPrint) paper.open = false;
  tables.forEach((table) => table.show(table.start, table.stop));
});
