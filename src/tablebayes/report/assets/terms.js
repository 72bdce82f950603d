// The terms of a typed text. `rule` holds the patterns and names of model/terms.py.

/** Lists a term as many times as it counts. `kind` is the feature's TermRule. */
function termsOf(text, kind, rule) {
  if (kind === "counts" || kind === "presence") {
    const columns = text.match(/\w+/g) ?? [];
    return kind === "counts" ? columns : [...new Set(columns)];
  }
  let masked = [...text].map((character) => rule.folded[character] ?? character).join("");
  for (const [pattern, mark] of rule.masks) masked = masked.replace(new RegExp(pattern, "gu"), mark);
  const found = masked.match(new RegExp(rule.word, "gu")) ?? [];
  const words = found.map((word) => rule.masks.find(([, mark]) => mark === word)?.[2] ?? word);
  if (kind === "words") return words;

  const unspaced = new RegExp(`^[${rule.unspaced}]{2}$`, "u");
  const row = words.length ? [rule.start, ...words, rule.end] : [];
  const pairs = row.slice(1).map((word, at) => [row[at], word].join(unspaced.test(row[at] + word) ? "" : " "));
  const long = found.map((word) => [...word]).filter((letters) => letters.length >= rule.beginning);
  const beginnings = long.map((letters) => letters.slice(0, rule.beginning).join("") + rule.andSoOn);
  const [, length] = rule.lengths.findLast(([least]) => words.length >= least);
  return [...new Set([...words, ...pairs, ...beginnings, length])];
}

