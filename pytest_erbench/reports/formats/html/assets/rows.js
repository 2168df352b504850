// One case as a row of the table, and as the details that open under it.

const small = (text) => (text ? element("small", {}, text) : null);
const code = (text) => text && element("code", {}, text);

/** Ever shorter stacks and roots, in characters, until a formula fits the width of its cell. */
const LONGEST_UNBROKEN = [Infinity, 24, 16, 10, 6, 0];
const TALLEST_FORMULA = 130;
const formulas = new WeakMap();

function r2Text(r2) {
  if (r2 === null) return "–";
  if (r2 <= -100) return r2.toExponential(0);
  if (r2 === 1) return "1";
  if (r2 > 0.999999) return `1 − ${(1 - r2).toExponential(0)}`;
  return r2.toFixed(r2 > 0.99 ? Math.ceil(-Math.log10(1 - r2)) + 1 : 3);
}

function numberText(value) {
  if (value === null) return "–";
  return value && (value < 0.001 || value >= 1e5) ? value.toExponential(1) : String(value);
}

/** A name may break after its separators, but never inside a word. */
function breakable(name) {
  return name.split(/(?<=[_:@/=,+])|(?<=\.)(?=\p{L})/u).flatMap((piece) => [piece, element("wbr", {})]);
}

/** An empty box, which `fitFormulas` fills once it has a width. */
function formulaBox(tape, text, names) {
  const box = element("div", { class: "math" });
  formulas.set(box, { tape, text, names });
  return box;
}

/** A formula is never cut off unseen, since what is left would read as another formula. */
function fitFormulas(table) {
  const boxes = [...table.querySelectorAll(".math")];
  let tooWide = boxes;
  for (const longest of [...LONGEST_UNBROKEN, null]) {
    for (const box of tooWide) {
      const { tape, text, names } = formulas.get(box);
      const set = tape && longest !== null && typeset(tape, names, longest);
      box.replaceChildren(...(set || [code(text) ?? "–"]));
    }
    tooWide = tooWide.filter((box) => box.scrollWidth > box.clientWidth);
  }
  const isLong = boxes.map((box) => box.closest(".length") !== null && box.scrollHeight > TALLEST_FORMULA);
  boxes.forEach((box, i) => box.parentNode.classList.toggle("long", isLong[i]));
}

const regressorOption = (place) => byId("filters").querySelector(`[name=regressor] [value="${Number(place)}"]`);

function regressorName(place) {
  const { text, dataset } = regressorOption(place);
  const glyph = element("span", { style: `color: ${dataset.colour}`, "aria-hidden": true }, dataset.glyph);
  return [glyph, "\u00a0", ...breakable(text)];
}

function summaryRow(record) {
  const { law } = record;
  const cell = (name, ...content) => element("td", { class: name }, ...content);
  const named = (name, title, ...content) => element("td", { class: name, title }, ...content);
  const isOtherRule = record.rule !== "recovered" && record.problem !== null;
  const remarks = [
    record.recovered && !record.kinds && record.match !== "exact" && record.match,
    isOtherRule && (record.passed ? "passed" : "not passed"),
    record.found === "lost again" && "found, then lost",
    record.change,
    record.notes && "see note",
  ];
  const opener = element("button", { type: "button", "aria-expanded": false }, breakable(law.equation));
  const result = element("span", { "data-result": record.result }, record.result);
  return element(
    "tr",
    { class: "case", "data-index": record.index },
    named("equation", law.equation, opener, small(law.suite)),
    named("condition", record.condition, breakable(record.condition), small(record.seed ? `seed ${record.seed}` : record.kinds)),
    named("regressor", regressorOption(record.regressor).text, regressorName(record.regressor)),
    cell("result", result, small(remarks.filter(Boolean).join(", "))),
    cell("complexity", formulaBox(record.perturbedTape ?? law.tape, law.truth, law.names), small(record.perturbedTape && "as perturbed")),
    cell("length", formulaBox(record.tape, record.formula, law.names)),
    cell("r2", r2Text(record.r2)),
    cell("error", numberText(record.error)),
    cell("seconds", numberText(record.seconds)),
  );
}

function copyButton(source) {
  const button = element("button", { type: "button" }, "Copy");
  button.addEventListener("click", async () => {
    getSelection().selectAllChildren(source);
    try {
      await navigator.clipboard.writeText(source.textContent);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected"; // the clipboard is closed to this page
    }
  });
  return button;
}

function detailRow(record) {
  const { law } = record;
  const legend = small(record.legend && `where ${record.legend}`);
  const command = record.command !== null && code(`${record.command} ${record.id}`.trim());
  const motion = record.motion && Object.fromEntries(record.motion);
  const answer = {
    Truth: [code(record.truthOverColumns ?? law.truth), legend],
    Domain: law.domain,
    Formula: code(record.formula),
    Variables: record.flaws && `The formula has ${record.flaws.replace("+", " and ")}.`,
    Terms: record.terms,
    Accuracy: record.r2 !== null && `R² ${r2Text(record.r2)}; in extrapolation ${r2Text(record.r2Beyond)}`,
    Simulated: motion?.words,
    Found: record.foundAfter,
  };
  const finding = record.finding?.map(([name, text]) => [name[0].toUpperCase() + name.slice(1), code(text)]);
  const facts = {
    Reason: record.reason,
    Note: record.notes,
    ...(finding ? { ...Object.fromEntries(finding), Columns: record.legend } : answer),
    Baseline: code(record.before),
    Replay: command && [command, " ", copyButton(command)],
  };
  const items = Object.entries(facts)
    .filter(([, content]) => content)
    .flatMap(([title, content]) => [element("dt", {}, title), element("dd", {}, content)]);
  const curves = motion ? motionPlot(motion) : record.curve && lawPlot(law.plot, record.curve, record.training, law.names[0]);
  const content = element("div", {}, element("dl", { class: "facts" }, items), curves);
  return element("tr", { class: "detail" }, element("td", { colspan: 9 }, content));
}
