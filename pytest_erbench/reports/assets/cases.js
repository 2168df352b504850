// The case table. Filters and sorting work on the columns of case_table.py; one page is drawn.

const PAGE = 25;
const byId = (id) => document.getElementById(id);
const element = (tag, attributes, ...children) => create("1999/xhtml", tag, attributes, children);
const small = (text) => (text ? element("small", {}, text) : null);

async function readData() {
  const { type, textContent } = byId("data");
  if (type === "application/json") return JSON.parse(textContent);
  const bytes = new Blob([decodeBase64(textContent)]).stream();
  return new Response(bytes.pipeThrough(new DecompressionStream("gzip"))).json();
}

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

function formulaOf(tape, text, names) {
  return (tape && typeset(tape, names)) || (text === null ? "–" : element("code", {}, text));
}

class Cases {
  constructor({ laws, columns }) {
    this.laws = laws;
    this.columns = columns;
    this.all = Array.from(columns.id?.at ?? columns.id?.values ?? [], (_, index) => index);
    // The regressors' answers to one case stand together.
    const [law, row, seed] = ["law", "heatRow", "seed"].map((name) => this.all.map((i) => this.get(name, i)));
    this.all.sort((a, b) => law[a] - law[b] || row[a] - row[b] || seed[a] - seed[b]);
  }

  get(name, index) {
    const { values, at } = this.columns[name];
    return values[at ? at[index] : index];
  }

  record(index) {
    const record = Object.fromEntries(Object.keys(this.columns).map((name) => [name, this.get(name, index)]));
    return { ...record, law: this.laws[record.law] };
  }

  choices(name) {
    const values = name === "suite" ? this.laws.map((law) => law.suite) : this.columns[name]?.values ?? [];
    return [...new Set(values)].filter((value) => value !== null);
  }

  /** A test of a case, which asks `accepts` once for each distinct value of the column. */
  where(name, accepts) {
    const { values, at } = this.columns[name];
    const accepted = values.map(accepts);
    return (index) => accepted[at ? at[index] : index];
  }

  test(name, wanted) {
    if (name === "suite") return this.where("law", (law) => this.laws[law].suite === wanted);
    if (name === "result" && wanted === "not passed") {
      const isGraded = this.where(name, (result) => !["infeasible", "skipped"].includes(result));
      return (index) => isGraded(index) && !this.get("passed", index);
    }
    if (name === "kinds") return this.where(name, (kinds) => kinds?.split("+").includes(wanted));
    if (name !== "text") return this.where(name, (value) => String(value) === String(wanted));
    const words = wanted.toLowerCase().split(/\s+/).filter(Boolean).map((each) => this.mentions(each));
    return (index) => words.every((mentioned) => mentioned(index));
  }

  mentions(text) {
    const has = (value) => value !== null && value.toLowerCase().includes(text);
    const places = ["id", "result", "formula", "reason", "notes"].map((name) => this.where(name, has));
    places.push(this.where("law", (law) => has(this.laws[law].equation) || has(this.laws[law].truth)));
    return (index) => places.some((place) => place(index));
  }

  sortKey(key, index) {
    if (key === "equation" || key === "complexity") return this.laws[this.get("law", index)][key];
    return key === "length" ? this.get("formula", index)?.length ?? null : this.get(key, index);
  }

  /** Cases with no value come last, in either direction. */
  select(filters, key, direction) {
    if (!this.all.length) return [];
    const tests = Object.entries(filters).map(([name, wanted]) => this.test(name, wanted));
    const chosen = this.all.filter((index) => tests.every((test) => test(index)));
    if (!key) return chosen;
    const keys = this.all.map((_, index) => this.sortKey(key, index));
    const distinct = [...new Set(keys)].filter((value) => value !== null);
    const { compare } = new Intl.Collator("en", { numeric: true });
    distinct.sort(typeof distinct[0] === "string" ? compare : (a, b) => a - b);
    const places = new Map(distinct.map((value, place) => [value, direction * place]));
    const ranks = keys.map((value) => places.get(value) ?? distinct.length);
    return chosen.sort((a, b) => ranks[a] - ranks[b]);
  }
}

function regressorName(place) {
  const { text, dataset } = document.querySelector(`[name=regressor] option[value="${place}"]`);
  return [element("span", { style: `color: ${dataset.colour}`, "aria-hidden": true }, dataset.glyph), ` ${text}`];
}

function summaryRow(record) {
  const { law } = record;
  const cell = (name, ...content) => element("td", { class: name }, ...content);
  const isOtherRule = record.rule !== "recovered" && record.heatRow >= 0;
  const remarks = [
    record.result === "recovered" && record.match !== "exact" && record.match,
    isOtherRule && (record.passed ? "passed" : "not passed"),
    record.change,
    record.notes && "see note",
  ];
  const formula = formulaOf(record.tape, record.formula, record.kinds ? null : law.names);
  return element(
    "tr",
    { class: "case" },
    cell("equation", element("button", { type: "button", "aria-expanded": false }, law.equation), small(law.suite)),
    cell("condition", record.condition, small(record.seed ? `seed ${record.seed}` : record.kinds)),
    cell("regressor", regressorName(record.regressor)),
    cell("result", element("span", { "data-result": record.result }, record.result), small(remarks.filter(Boolean).join(", "))),
    cell("complexity", element("div", { class: "math" }, formulaOf(law.tape, law.truth, law.names))),
    cell("length", element("div", { class: "math" }, formula)),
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
  const code = (text) => text && element("code", {}, text);
  const legend = law.names.map((name, i) => `x${i} = ${name}`).join(", ");
  const held = record.columns?.map((variable) => law.names[variable] ?? "irrelevant");
  const isNamed = law.names.some((name, i) => name !== `x${i}`);
  const command = code(`${record.command} ${record.id}`.trim());
  const answer = {
    Truth: [code(law.truth), isNamed && small(`where ${legend}`)],
    Domain: law.domain,
    Formula: record.formula && [code(record.formula), small(held && `its columns hold, in turn: ${held.join(", ")}`)],
    Accuracy: record.r2 !== null && `R² ${r2Text(record.r2)}; in extrapolation ${r2Text(record.r2Beyond)}`,
  };
  const facts = {
    Reason: record.reason,
    Note: record.notes,
    ...(record.finding ? { Finding: code(record.finding) } : answer),
    Baseline: code(record.before),
    Replay: [command, " ", copyButton(command)],
  };
  const items = Object.entries(facts)
    .filter(([, content]) => content)
    .flatMap(([title, content]) => [element("dt", {}, title), element("dd", {}, content)]);
  const curves = record.curve && plot(law.plot, record.curve, record.training, law.names[0]);
  const content = element("div", {}, element("dl", { class: "facts" }, items), curves);
  return element("tr", { class: "detail" }, element("td", { colspan: 9 }, content));
}

function caseRow(record) {
  const summary = summaryRow(record);
  let detail = null;
  summary.addEventListener("click", () => {
    detail ??= detailRow(record);
    if (detail.isConnected) detail.remove();
    else summary.after(detail);
    summary.querySelector("button").setAttribute("aria-expanded", detail.isConnected);
  });
  return summary;
}

class Table {
  controls = [...byId("filters").querySelectorAll("[name]")];
  others = {}; // filters that a link set, and that have no control
  order = { key: null, direction: 1 };

  constructor(cases) {
    this.cases = cases;
    for (const control of this.controls) {
      if (["result", "suite", "condition", "change"].includes(control.name)) {
        const choices = cases.choices(control.name);
        control.append(...choices.map((choice) => new Option(choice, choice)));
        control.hidden = choices.length < (control.name === "change" ? 1 : 2);
      }
      control.addEventListener("input", () => this.update());
    }
    for (const button of document.querySelectorAll("[data-sort]")) {
      button.addEventListener("click", () => this.sortBy(button));
    }
    byId("clear").addEventListener("click", () => this.show({}));
    byId("previous").addEventListener("click", () => this.turn(-1));
    byId("next").addEventListener("click", () => this.turn(1));
    this.update();
  }

  show(filters) {
    this.others = { ...filters };
    for (const control of this.controls) {
      const wanted = String(filters[control.name] ?? "");
      delete this.others[control.name];
      control.value = wanted;
      if (control.value !== wanted) control.append(new Option(wanted, wanted, false, true));
    }
    this.update();
  }

  sortBy(button) {
    const key = button.dataset.sort;
    this.order = { key, direction: key === this.order.key ? -this.order.direction : 1 };
    document.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
    button.parentNode.setAttribute("aria-sort", this.order.direction > 0 ? "ascending" : "descending");
    this.update();
  }

  update() {
    const set = this.controls.filter((control) => control.value).map(({ name, value }) => [name, value]);
    const filters = { ...Object.fromEntries(set), ...this.others };
    byId("clear").hidden = !Object.keys(filters).length;
    byId("clear").textContent = ["Clear", this.others.kinds, "heatRow" in filters && "one cell of the map"]
      .filter(Boolean).join(": ");
    this.chosen = this.cases.select(filters, this.order.key, this.order.direction);
    this.first = 0;
    this.draw();
  }

  turn(pages) {
    this.first += pages * PAGE;
    this.draw();
    byId("cases").scrollIntoView();
  }

  draw() {
    const { chosen, first } = this;
    const rows = chosen.slice(first, first + PAGE).map((index) => caseRow(this.cases.record(index)));
    byId("table").tBodies[0].replaceChildren(...rows);
    const [from, to, total] = [first + 1, first + rows.length, chosen.length].map((n) => n.toLocaleString("en"));
    byId("count").textContent = rows.length ? `${from} to ${to} of ${total}` : "No case matches.";
    byId("previous").disabled = first === 0;
    byId("next").disabled = first + PAGE >= chosen.length;
    if (chosen.length === 1) rows[0].click();
  }
}

function linkHeatMap(heat, table) {
  const onCell = (type, act) =>
    heat.addEventListener(type, ({ target }) => target.dataset.count && act(target, target.parentNode));
  onCell("mouseover", (cell, line) => {
    const equation = heat.tFoot.rows[0].cells[cell.cellIndex].textContent;
    cell.title = `${equation}, ${line.cells[0].textContent}: ${cell.dataset.count}`;
  });
  onCell("click", (cell, line) => {
    const place = { heatRow: line.sectionRowIndex - 1, heatColumn: cell.cellIndex - 1 };
    table.show({ regressor: line.parentNode.dataset.regressor, ...place });
    byId("cases").scrollIntoView();
  });
}

readData().then((data) => {
  const table = new Table(new Cases(data));
  if (byId("heat")) linkHeatMap(byId("heat"), table);
  for (const link of document.querySelectorAll("[data-filter]")) {
    link.addEventListener("click", () => table.show(JSON.parse(link.dataset.filter)));
  }
});
