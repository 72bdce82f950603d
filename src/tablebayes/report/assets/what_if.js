// The what-if form: it reads the fields, has plan.js score them, and shows the answer.
// Users' text enters the page as text nodes, never as markup.

const CLASSES_LISTED = 5;
const CLASSES_WORKED = 3; // side by side in the arithmetic
const UNSEEN = "The model has no group for this, so it is no evidence.";
const CLOCK = /^(-?)(\d+):(\d\d)(?::(\d\d(?:\.\d+)?))?$/;

const byId = (id) => document.getElementById(id);
const form = document.querySelector(".what-if form");
const sides = features.flatMap((feature) => feature.sides).flatMap((side) => side.rules[0]?.sides ?? side);

/** Fills a field's list of values, and returns a function that reads it as { value, hint }. */
function reader(field, at) {
  const [control, blank] = [byId(`field-${at}`), byId(`field-${at}-blank`)];
  const listed = field.values.map(([text, label]) => [label, valueOf(text, field.kind)]);
  if (field.control === "select") {
    const choices = [["not known", undefined], ...listed];
    if (field.hasOthers) choices.push(["(any other value)", ANOTHER]);
    if (field.hasMissing) choices.push(["(left blank)", null]);
    control.append(...choices.map(([label], choice) => new Option(label, choice || "")));
    return () => ({ value: choices[control.selectedIndex][1] });
  }
  const known = new Map([...listed, ...Object.entries(field.words)]);
  byId(`field-${at}-values`)?.append(...[...known.keys()].map((label) => new Option(label, label)));
  return () => {
    control.disabled = blank?.checked;
    if (control.disabled) return { value: null };
    if (known.has(control.value)) return { value: known.get(control.value) };
    const isEmpty = !control.value.trim() && !control.validity.badInput;
    if (isEmpty) return { hint: control.type.startsWith("date") ? "not known" : "" }; // a date shows no placeholder
    if (field.omitted) return { hint: "Not among the values on this page, so not counted." };
    const value = typed(control, field);
    if (!Number.isNaN(value)) return { value };
    return { hint: `Not a ${field.kind === "number" ? "number" : "whole date"}, so not counted.` };
  };
}

function typed(control, field) {
  if (control.validity.badInput) return NaN;
  const clock = field.kind === "number" && control.value.trim().match(CLOCK);
  if (!clock) return valueOf(control.value, field.kind);
  const [, minus, hours, minutes, seconds = 0] = clock;
  return (minus ? -1 : 1) * (hours * 3600 + minutes * 60 + Number(seconds));
}

/** Whether a field was filled in, but none of the features that read it as it is has a group for the value. */
function isUnseen(row, at) {
  const own = sides.filter((side) => !side.isDerived && side.fields[0] === at);
  return row[at] !== undefined && own.length > 0 && own.every((side) => slotOf(side, row) === side.unseen);
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/** Lets a long name wrap after an underscore. */
const wrappable = (name) => name.split(/(?<=_)/).flatMap((part) => [part, element("wbr", "")]);

function painted(made, at) {
  made.style.setProperty("--c", plan.classes[at].colour);
  return made;
}

/** Only a class that is ruled out has 0%, and only the last one standing has 100%. */
function percent(chances, classes) {
  const chance = sum(classes.map((at) => chances[at]));
  if (chance === 0 || chances.filter(Boolean).length === 1) return `${100 * chance}%`;
  if (chance < 0.0005) return "<0.1%";
  return chance >= 0.9995 ? ">99.9%" : `${(100 * chance).toFixed(1)}%`;
}

const fixed = (points) => points.toFixed(3).replace(/^-(0\.0+)$/, "$1").replace("-", "−");

/** exp(points), which can be too small for a float. */
function factor(points) {
  if (points <= plan.floor) return "0";
  if (points > Math.log(0.001)) return Math.exp(points).toFixed(4);
  const power = Math.floor(points / Math.LN10 + 2e-4); // so that 9.999 is not written as 10.00
  const raised = String(-power).replace(/\d/g, (digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[digit]);
  return `${Math.exp(points - power * Math.LN10).toFixed(2)}×10⁻${raised}`;
}

/** A few classes keep their places, the positive one first, so that the eye can follow each as it changes. */
function leading(order, most) {
  if (plan.positive !== null) return [plan.positive, 1 - plan.positive];
  return order.length > most ? order.slice(0, most) : positions;
}

function showChances({ lines, chances, order }) {
  if (plan.positive === null) byId("subject").replaceChildren(...wrappable(plan.classes[order[0]].name));
  byId("chance").textContent = percent(chances, [plan.positive ?? order[0]]);
  byId("score")?.replaceChildren(sum(lines.map((line) => line.card)));
  const line = (name, classes) => {
    const bar = classes.length === 1 ? painted(element("span", "bar"), classes[0]) : element("span", "bar");
    bar.style.setProperty("--w", `${100 * sum(classes.map((at) => chances[at]))}%`);
    const number = element("span", "number", percent(chances, classes));
    return element("div", "", element("span", "", ...wrappable(name)), bar, number);
  };
  const listed = leading(order, CLASSES_LISTED);
  const rest = order.filter((at) => !listed.includes(at));
  byId("chances").replaceChildren(
    ...listed.map((at) => line(plan.classes[at].name, [at])),
    ...(rest.length ? [line(rest.length > 1 ? `${rest.length} others` : plan.classes[rest[0]].name, rest)] : []),
  );
  byId("chances").dataset.exact = JSON.stringify(chances);
}

function showArithmetic({ lines, scores, chances, order }) {
  const shown = leading(order, CLASSES_WORKED);
  const effect = ({ points }) => Math.abs(points[order[0]] - sum(points) / points.length);
  const listed = lines.filter((line) => line.group !== null).sort((a, b) => effect(b) - effect(a));
  const first = { name: "Before anything is known", group: "", points: START };

  const write = plan.multiply ? factor : fixed;
  const row = (className, heading, cells) => element("tr", className, element("th", "", ...heading), ...cells);
  const lineRow = ({ name, group, points }) => {
    const best = Math.max(...shown.map((at) => points[at]));
    const isEven = shown.every((at) => points[at] === best);
    const cell = (at) => painted(element("td", !isEven && points[at] === best ? "best" : "", write(points[at])), at);
    return row("", [...wrappable(name), " ", element("span", "soft", ...wrappable(group))], shown.map(cell));
  };
  const totalRow = (name, text) => row("total", [name], shown.map((at) => element("td", "", text(at))));
  const headings = shown.map((at) => element("th", "", ...wrappable(plan.classes[at].name)));
  byId("arithmetic").replaceChildren(
    element("thead", "", row("", [plan.multiply ? "Probability from" : "Points from"], headings)),
    element(
      "tbody",
      "",
      ...[first, ...listed].map(lineRow),
      totalRow(plan.multiply ? "Product" : "Total", (at) => write(scores[at])),
      totalRow("Probability", (at) => percent(chances, [at])),
    ),
  );
  byId("impossible").hidden = scores[order[0]] > plan.floor;
}

const readers = plan.fields.map(reader);

function update() {
  const read = readers.map((each) => each());
  const row = read.map(({ value }) => value);
  read.forEach(({ hint }, at) => {
    byId(`field-${at}-hint`).textContent = hint ?? (isUnseen(row, at) ? UNSEEN : "");
  });
  byId("known").textContent = row.filter((value) => value !== undefined).length;
  const result = score(row);
  showChances(result);
  showArithmetic(result);
}

form.addEventListener("input", update);
form.addEventListener("focusout", update); // a date that is half typed fires no input
form.addEventListener("submit", (event) => event.preventDefault());
byId("clear").addEventListener("click", () => {
  form.reset();
  update();
});
// The page scrolls a focused field clear of the answer's bar, whose height depends on the names in it.
new ResizeObserver(() => {
  document.documentElement.style.setProperty("--verdict", `${byId("verdict").offsetHeight}px`);
}).observe(byId("verdict"));
update();
document.querySelector(".what-if").hidden = false;
