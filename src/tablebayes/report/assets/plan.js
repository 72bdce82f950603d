// The scoring plan of scoring/plan.py, as what_if.py describes it. A row is a list with a value for each field:
// undefined where it is not known, null where it is missing, or ANOTHER for a category that the model does not list.

const ANOTHER = Symbol("another value");
const ORDERED = ["number", "date", "timestamp"];
const OPERATIONS = {
  add: (a, b) => a + b,
  subtract: (a, b) => a - b,
  multiply: (a, b) => a * b,
  divide: (a, b) => a / b,
  floor: Math.floor,
  missing_if: (a, b) => (a === b ? NaN : a),
};

const plan = JSON.parse(document.getElementById("plan").textContent);
const positions = plan.classes.map((_, at) => at);
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const totals = (lines) => positions.map((at) => sum(lines.map((line) => line.points[at])));
const unpack = (text) => new Float64Array(Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0)).buffer);
const pointsAt = (points, slot) => positions.map((at) => points[slot * positions.length + at]);

/** Reads a value as the model writes it, or a form's control does. Numbers and dates come on the scale of cuts. */
function valueOf(text, kind) {
  if (kind === "number") return Number(text.replace(/^(-?)inf$/, "$1Infinity"));
  if (kind === "date") return Date.parse(text) / 86_400_000;
  if (kind !== "timestamp") return text;
  const [moment, fraction = ""] = text.replace(" ", "T").split(".");
  return (Date.parse(`${moment}Z`) * 1000 + Number(fraction.padEnd(6, "0"))) / 1e6;
}

/** As `fold` in base/folding.py. Going through upper case makes one of ß and ss, as Python's casefold does. */
function fold(text) {
  const narrow = text.normalize("NFC").replace(/[！-～]/g, (wide) => String.fromCharCode(wide.charCodeAt(0) - 0xfee0));
  const lower = narrow.replaceAll("\u3000", " ").trim().toUpperCase().toLowerCase().replaceAll("ς", "σ");
  return lower.replace(/^(-?\d+)\.0+$/, "$1");
}

function computed(formula, row) {
  if (!Array.isArray(formula)) return formula;
  const [operation, ...operands] = formula;
  if (operation === "field") return row[operands[0]] ?? NaN;
  return OPERATIONS[operation](...operands.map((operand) => computed(operand, row)));
}

/** Turns a rule into a function from a value to its slot, or to undefined if the rule does not match. */
function compiled({ cuts, exact, folded, missingWords }, matcher) {
  if (cuts) return (value) => cuts.filter((cut) => cut < value).length;
  if (missingWords) return (value) => (missingWords.includes(value.trim()) ? matcher.missing : undefined);
  const slots = new Map(folded ?? exact.map(([text, slot]) => [valueOf(text, matcher.kind), slot]));
  return (value) => slots.get(folded ? fold(value) : value);
}

/** Finds the first segment whose conditions all hold. None holds for a value that is not known. */
function segmentOf({ sides, allowed }, row) {
  const holding = sides.map((side, at) => allowed[at][slotOf(side, row)]);
  return holding[0].findIndex((_, segment) => holding.every((holds) => holds[segment]));
}

function slotOf(matcher, row) {
  if (matcher.rules[0]?.sides) {
    const segment = segmentOf(matcher.rules[0], row);
    return segment < 0 ? matcher.missing : segment;
  }
  const given = matcher.fields.map((field) => row[field]);
  if (given.includes(undefined)) return matcher.unseen;
  if (given.includes(ANOTHER)) return matcher.otherwise;
  const value = ORDERED.includes(matcher.kind) ? computed(matcher.formula, row) : given[0];
  if (value === null || Number.isNaN(value)) return matcher.missing;
  matcher.compiled ??= matcher.rules.map((rule) => compiled(rule, matcher));
  return matcher.compiled.reduce((slot, rule) => slot ?? rule(value), undefined) ?? matcher.otherwise;
}

const features = plan.features.map((own) => ({ ...own, points: unpack(own.points), card: unpack(own.card ?? "") }));
const texts = plan.texts.map((text) => ({
  ...text,
  points: unpack(text.points),
  slots: new Map(text.terms.map((term, slot) => [term, slot])),
}));

// Lines give their points beyond those for no evidence. So a row of which nothing is known has only the first line,
// and that holds the classes' shares.
const noEvidence = ({ points }) => pointsAt(points, points.length / positions.length - 1);
const less = (points, others) => points.map((each, at) => each - others[at]);
const START = totals([
  { points: plan.classes.map((each) => each.points) },
  ...[...features, ...texts].map((own) => ({ points: noEvidence(own) })),
]);

/** What a feature adds to each class. `group` is null where the row gives it no evidence. */
function featureLine({ name, sides, points, card }, row) {
  const slots = sides.map((side) => slotOf(side, row));
  const slot = sides.reduce((at, side, axis) => at * side.labels.length + slots[axis], 0);
  const labels = sides.map((side, axis) => side.labels[slots[axis]]);
  const group = labels.includes(null) ? null : labels.join(" & ");
  return { name, group, points: less(pointsAt(points, slot), noEvidence({ points })), card: card[slot] };
}

/** What each known term of a text adds to each class. */
function textLines({ name, field, kind, slots, points }, row) {
  const times = new Map();
  for (const term of row[field] === undefined ? [] : termsOf(row[field] ?? "", kind, plan.termRule)) {
    if (slots.has(term)) times.set(term, (times.get(term) ?? 0) + 1);
  }
  const lines = [...times].map(([term, count]) => ({
    name,
    group: count > 1 ? `${count} × ${term}` : term,
    points: pointsAt(points, slots.get(term)).map((each) => count * each),
  }));
  const forAny = noEvidence({ points }).map((each) => -each);
  return lines.length && forAny.some(Boolean) ? [...lines, { name, group: "(any text)", points: forAny }] : lines;
}

/** `order` has the winner first, and then the other classes from the likeliest. */
function score(row) {
  const lines = [...features.map((own) => featureLine(own, row)), ...texts.flatMap((own) => textLines(own, row))];
  const scores = totals([{ points: START }, ...lines]);
  const top = Math.max(...scores);
  const odds = scores.map((each) => Math.exp(each - top));
  const total = sum(odds);
  const winner = scores.findIndex((each) => each >= top - plan.tie);
  const others = positions.filter((at) => at !== winner).sort((a, b) => scores[b] - scores[a]);
  return { lines, scores, chances: odds.map((odd) => odd / total), order: [winner, ...others] };
}
