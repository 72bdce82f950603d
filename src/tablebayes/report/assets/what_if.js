// The what-if form. what_if.py has already found each choice's groups, so this only adds up their points.
// Users' text enters the page as text nodes, never as markup.

const CLASSES_LISTED = 6;
const CLASSES_WORKED = 3; // side by side in the arithmetic
const FEATURES_WORKED = 10; // until the reader asks for all

const byId = (id) => document.getElementById(id);
const model = JSON.parse(byId("model").textContent);
const selects = [...document.querySelectorAll("select[data-field]")];
const positions = model.classes.map((_, at) => at);
const features = model.features.map((feature) => ({ ...feature, points: unpack(feature.points) }));
const boxes = [...document.querySelectorAll("textarea[data-text]")];
const texts = model.texts.map((text) => ({
  ...text,
  points: unpack(text.points),
  slots: new Map(text.terms.map((term, slot) => [term, slot])),
}));
let isUnfolded = false;

function unpack(text) {
  return new Float64Array(Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0)).buffer);
}

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const together = (chances, classes) => sum(classes.map((at) => chances[at]));
const totals = (lines) => positions.map((at) => sum(lines.map((line) => line.points[at])));

/** What a feature adds to each class for the chosen row. */
function featureLine({ name, sides, points, noEvidence }) {
  const groups = sides.map((side) => side.groups[selects[side.field].selectedIndex]);
  if (groups.includes(-1)) return { name, group: "no evidence", points: noEvidence ?? positions.map(() => 0) };
  const cell = sides.reduce((at, side, axis) => at * side.labels.length + groups[axis], 0);
  const group = sides.map((side, axis) => side.labels[groups[axis]]).join(" & ");
  return { name, group, points: positions.map((at) => points[cell * positions.length + at]) };
}

/** What each known term of a typed text adds to each class. */
function textLines({ name, kind, slots, points, noEvidence }, box) {
  const times = new Map();
  for (const term of termsOf(boxes[box].value, kind, model.termRule)) {
    if (slots.has(term)) times.set(term, (times.get(term) ?? 0) + 1);
  }
  if (!times.size) return [{ name, group: "no evidence", points: noEvidence ?? positions.map(() => 0) }];
  return [...times].map(([term, count]) => ({
    name,
    group: count > 1 ? `${count} × ${term}` : term,
    points: positions.map((at) => count * points[slots.get(term) * positions.length + at]),
  }));
}

function score() {
  const start = { name: "The class itself", group: "", points: model.classes.map((each) => each.points) };
  const lines = [...features.map(featureLine), ...texts.flatMap(textLines)];
  const scores = totals([start, ...lines]);
  const top = Math.max(...scores);
  const odds = scores.map((each) => Math.exp(each - top));
  const total = sum(odds);
  const winner = scores.findIndex((each) => each >= top - model.tie);
  const others = positions.filter((at) => at !== winner).sort((a, b) => scores[b] - scores[a]);
  return { start, lines, scores, chances: odds.map((odd) => odd / total), order: [winner, ...others] };
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function painted(made, at) {
  made.style.setProperty("--c", model.classes[at].colour);
  return made;
}

/** Only a class that is ruled out has 0%, and only the last one standing has 100%. */
function percent(chances, classes) {
  const chance = together(chances, classes);
  if (chance === 0 || chances.filter(Boolean).length === 1) return `${100 * chance}%`;
  if (chance < 0.0005) return "<0.1%";
  return chance >= 0.9995 ? ">99.9%" : `${(100 * chance).toFixed(1)}%`;
}

const fixed = (points) => points.toFixed(3).replace(/^-(0\.0+)$/, "$1").replace("-", "−");

/** exp(points), which can be too small for a float. */
function factor(points) {
  if (points <= model.floor) return "0";
  if (points > Math.log(0.001)) return Math.exp(points).toFixed(4);
  const power = Math.floor(points / Math.LN10 + 2e-4); // so that 9.999 is not written as 10.00
  const raised = String(-power).replace(/\d/g, (digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[digit]);
  return `${Math.exp(points - power * Math.LN10).toFixed(2)}×10⁻${raised}`;
}

function showChances({ chances, order }) {
  const winner = painted(element("b", "tag", model.classes[order[0]].name), order[0]);
  const chance = element("b", "", percent(chances, [order[0]]));
  byId("verdict").replaceChildren(element("span", "", "The answer"), winner, chance);
  const line = (name, classes) => {
    const meter = element("span", "meter");
    meter.style.width = `${100 * together(chances, classes)}%`;
    if (classes.length === 1) painted(meter, classes[0]);
    return [name, meter, percent(chances, classes)].map((part) => element("span", "", part));
  };
  // A few classes keep their places, so that the eye can follow a bar as it changes.
  const listed = order.length > CLASSES_LISTED + 1 ? order.slice(0, CLASSES_LISTED) : positions;
  const rest = order.slice(listed.length);
  byId("chances").replaceChildren(
    ...listed.flatMap((at) => line(model.classes[at].name, [at])),
    ...(rest.length ? line(`${rest.length} others`, rest) : []),
  );
  byId("chances").dataset.exact = JSON.stringify(chances);
}

function showArithmetic({ start, lines, scores, chances, order }) {
  const shown = order.slice(0, CLASSES_WORKED);
  const noun = texts.length ? "lines" : "features";
  const effect = ({ points }) => Math.abs(points[order[0]] - sum(points) / points.length);
  const ordered = [...lines].sort((a, b) => effect(b) - effect(a));
  const rest = ordered.length > FEATURES_WORKED + 1 ? ordered.slice(FEATURES_WORKED) : [];
  const folded = { name: `${rest.length} other ${noun}`, group: "together", points: totals(rest) };
  const listed = rest.length && !isUnfolded ? [...ordered.slice(0, FEATURES_WORKED), folded] : ordered;

  const write = model.multiply ? factor : fixed;
  const row = (className, heading, cells) => element("tr", className, element("th", "", ...heading), ...cells);
  const lineRow = ({ name, group, points }) => {
    const best = Math.max(...shown.map((at) => points[at]));
    const isEven = shown.every((at) => points[at] === best);
    const cell = (at) => painted(element("td", !isEven && points[at] === best ? "best" : "", write(points[at])), at);
    return row("", [name, " ", element("small", "", group)], shown.map(cell));
  };
  const totalRow = (name, text) => row("total", [name], shown.map((at) => element("td", "", text(at))));
  const headings = shown.map((at) => element("th", "", painted(element("span", "tag", model.classes[at].name), at)));
  byId("arithmetic").replaceChildren(
    element("thead", "", row("", [model.multiply ? "Probability from" : "Points from"], headings)),
    element(
      "tbody",
      "",
      ...[start, ...listed].map(lineRow),
      totalRow(model.multiply ? "Product" : "Score", (at) => write(scores[at])),
      totalRow("Probability", (at) => percent(chances, [at])),
    ),
  );
  byId("impossible").hidden = scores[order[0]] > model.floor;
  byId("unfold").hidden = !rest.length;
  byId("unfold").textContent = isUnfolded ? "Show fewer" : `Show all ${lines.length} ${noun}`;
}

function update() {
  const result = score();
  showChances(result);
  showArithmetic(result);
}

/** The presets are a typical row of each class, and then a row with every value missing. */
function applyPreset() {
  const preset = byId("preset").selectedIndex;
  model.fields.forEach((field, at) => (selects[at].selectedIndex = field.typical[preset] ?? field.choices.length - 1));
  texts.forEach((text, at) => (boxes[at].value = text.typical[preset] ?? ""));
  update();
}

model.fields.forEach((field, at) => selects[at].append(...field.choices.map((label) => new Option(label))));
byId("preset").append(...model.classes.map(({ name }) => new Option(`Typical of ${name}`)), new Option("All missing"));
byId("preset").addEventListener("change", applyPreset);
for (const control of [...selects, ...boxes]) {
  control.addEventListener(boxes.includes(control) ? "input" : "change", () => {
    byId("preset").selectedIndex = -1;
    update();
  });
}
byId("unfold").addEventListener("click", () => {
  isUnfolded = !isUnfolded;
  update();
});
// A link to a folded feature opens it.
for (const link of document.querySelectorAll('a[href^="#feature-"]')) {
  link.addEventListener("click", () => (document.querySelector(link.hash).open = true));
}
applyPreset();
document.querySelector(".what-if").hidden = false;
