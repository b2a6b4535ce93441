"use strict";
// Elements are built with properties, never from strings of HTML, so that users' text stays text.

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function addShape(parent, tag, attributes) {
  const shape = parent.appendChild(document.createElementNS(parent.namespaceURI, tag));
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  return shape;
}

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function withMinus(value) {
  return String(value ?? "").replaceAll("-", "−");
}

// Compares by `key` in the direction of `sign`. What has no value goes last either way.
function comparing(key, sign) {
  const absent = (value) => value === null || value === "" || Number.isNaN(value);
  return (first, second) => {
    const [a, b] = [key(first), key(second)];
    return absent(a) - absent(b) || sign * ((a > b) - (a < b));
  };
}

// A heading that calls `sort` with 1 or -1, starting with `first`, and shows which.
function addSortingHeading(line, name, sort, { first = 1, ...properties } = {}) {
  const cell = add(line, "th", { scope: "col", ...properties });
  add(cell, "button", { textContent: name, className: "plain" }).onclick = () => {
    const sign = { ascending: -1, descending: 1 }[cell.getAttribute("aria-sort")] ?? first;
    markSorted(cell, sign);
    sort(sign);
  };
}

function markSorted(cell, sign) {
  for (const other of cell.parentNode.children) other.removeAttribute("aria-sort");
  cell.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
}
