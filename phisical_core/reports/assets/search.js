
const TAGS = ["cleared", "borderline", "reviewed", "later", "unconfident"];

// Turns what is typed into a test of a row. Every word must match: "B:304", "ALA 304", "A 10-20", "model 1", "cis".
function searchFor(typed, { columns, categories }) {
  const words = typed.replace(/\b(side|main)[ -]chains?\b/gi, "$1_chain").split(/[\s:,;/]+/).filter(Boolean);
  const tests = [];
  const named = { model: "model", chain: "chain", segment: "segment", alt: "altloc" };
  while (words.length) {
    const word = words.shift();
    const column = Object.hasOwn(named, word.toLowerCase()) && columns[named[word.toLowerCase()]];
    const category = categories.find((name) => [name, `${name}s`].includes(word.toLowerCase()));
    if (category) tests.push((row) => columns.category[row] === category);
    else if (!column) tests.push(wordTest(word, columns));
    else if (words.length) tests.push(valueTest(words.shift(), column) ?? (() => false));
  }
  return (row) => tests.every((test) => test(row));
}

// Null if no row has the value. Letter case counts only where it tells two values apart, as it may chains.
function valueTest(word, column) {
  const values = [...new Set(column)];
  const exact = values.filter((value) => String(value) === word);
  const wanted = exact.length ? exact : values.filter((value) => String(value).toLowerCase() === word.toLowerCase());
  return wanted.length ? (row) => wanted.includes(column[row]) : null;
}

// "304" with any insertion code, "52A", or a range such as "10-20".
function numberTest(word, { number, icode }) {
  const [, first, code, last] = word.match(/^(-?\d+)(?:([a-z])|-(-?\d+))?$/i) ?? [];
  if (first === undefined) return null;
  const [low, high] = [Number(first), Number(last ?? first)];
  return (row) => number[row] >= low && number[row] <= high && (!code || icode[row].toLowerCase() === code.toLowerCase());
}

function nameTests(word, columns) {
  return [columns.chain, columns.segment, columns.residue].map((column) => valueTest(word, column));
}

function anyOf(tests) {
  const real = tests.filter(Boolean);
  return real.length ? (row) => real.some((test) => test(row)) : null;
}

function wordTest(word, columns) {
  const whole = anyOf([...nameTests(word, columns), numberTest(word, columns), valueTest(word, columns.isomer)]);
  if (whole) return whole;
  const [, name, place] = word.match(/^([a-z]+)(-?\d.*)$/i) ?? [];
  const [who, where] = name ? [anyOf(nameTests(name, columns)), numberTest(place, columns)] : [];
  if (who && where) return (row) => who(row) && where(row);
  if (word.length === 1) return () => false; // a chain that is not there
  const start = ` ${inSymbols(word).toLowerCase().replace("_chain", " chain")}`;
  return (row) => wordsOf(columns, row).replace(/\(|-(?=chain)/g, " ").toLowerCase().includes(start);
}

// All that a row says in words, its tags included.
function wordsOf(columns, row) {
  const tags = [...TAGS, "mistake"].filter((name) => columns[name][row]);
  return ["", ...tags, ...["label", "mistake", "rotamer", "why", "comment"].map((name) => columns[name][row])].join(" ");
}

function inSymbols(word) {
  const symbols = { omega: "ω", phi: "φ", psi: "ψ", chi: "χ" };
  return word.replace(/^(omega|phi|psi|chi)(?=\d?$)/i, (name) => symbols[name.toLowerCase()]);
}
