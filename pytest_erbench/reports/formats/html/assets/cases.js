// The cases, as the columns that case_table.py packs, with their filters and their order.

const LEFT_OUT = ["infeasible", "skipped", "ungraded"];

async function readData() {
  const { type, textContent } = byId("data");
  if (type === "application/json") return JSON.parse(textContent);
  const bytes = new Blob([decodeBase64(textContent)]).stream();
  return new Response(bytes.pipeThrough(new DecompressionStream("gzip"))).json();
}

/** A test for a range such as 3, 3-4 or 30-, as the tables name their rows. */
function inRange(text) {
  const [low, high = low] = text.split("-");
  return (n) => (n === null ? text === "unknown" : n >= Number(low) && (high === "" || n <= Number(high)));
}

/** A word may be typed as the page shows it or as an option spells it: θ, π, I_0, noise=0.01. */
function spellings(word) {
  const letters = [...word.replaceAll("_", "")].map((letter) => {
    const names = Object.entries({ ...GREEK, pi: "π" }).filter(([, greek]) => greek === letter);
    const itself = letter === "=" ? "[=-]" : letter.replace(/[\\^$.*+?()[\]{}|/]/, "\\$&");
    return `(?:${[itself, ...names.map(([name]) => `(?<![a-z])${name}(?![a-z])`)].join("|")})`;
  });
  return new RegExp(letters.join("_?"), "iu");
}

const equalTo = (name) => (cases, wanted) => cases.where(name, (value) => String(value) === wanted);
const listing = (name) => (cases, wanted) => cases.where(name, (list) => list?.split("+").includes(wanted));

/** By its name in the address, each filter gives a test of a case. */
const FILTERS = {
  regressor: equalTo("regressor"),
  condition: equalTo("condition"),
  change: equalTo("change"),
  found: equalTo("found"),
  kinds: listing("kinds"),
  flaw: listing("flaws"),
  suite: (cases, wanted) => cases.whereLaw((law) => law.suite === wanted),
  trait: (cases, wanted) => cases.whereLaw((law) => law.traits.includes(wanted)),
  complexity: (cases, wanted) => cases.whereLaw((law) => inRange(wanted)(law.complexity)),
  variables: (cases, wanted) => cases.whereLaw((law) => inRange(wanted)(law.names.length)),
  only: (cases, wanted) => cases.onlyFirst(wanted),
  level(cases, wanted) {
    const conditions = new Map(cases.levels).get(wanted) ?? [];
    return cases.where("condition", (condition) => conditions.includes(condition));
  },
  cell(cases, wanted) {
    const [row, column] = wanted.split(",").map(Number);
    return (index) => cases.get("heatRow", index) === row && cases.get("heatColumn", index) === column;
  },
  r2(cases, wanted) {
    const [low, high] = wanted.split(" to ");
    return cases.where("r2", (r2) => r2 !== null && (!low || r2 > Number(low)) && r2 <= Number(high));
  },
  result(cases, wanted) {
    if (wanted !== "not passed") return equalTo("result")(cases, wanted);
    const isGraded = cases.where("result", (result) => !LEFT_OUT.includes(result));
    return (index) => isGraded(index) && !cases.get("passed", index);
  },
  text(cases, wanted) {
    const words = wanted.split(/\s+/).filter(Boolean).map((each) => cases.mentioning(each));
    return (index) => words.every((isMentioned) => isMentioned(index));
  },
};

class Cases {
  constructor({ laws, levels, columns }) {
    Object.assign(this, { laws, levels, columns });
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
    return { ...record, index, law: this.laws[record.law] };
  }

  choices(name) {
    const ofLaws = { suite: (law) => law.suite, trait: (law) => law.traits }[name];
    const values = ofLaws ? this.laws.flatMap(ofLaws).sort() : this.columns[name]?.values ?? [];
    return [...new Set(values)].filter((value) => value !== null);
  }

  /** A test of a case, which asks `accepts` once for each distinct value of the column. */
  where(name, accepts) {
    const { values, at } = this.columns[name];
    const accepted = values.map(accepts);
    return (index) => accepted[at ? at[index] : index];
  }

  whereLaw(accepts) {
    return this.where("law", (law) => accepts(this.laws[law]));
  }

  mentioning(word) {
    const pattern = spellings(word);
    const has = (value) => value !== null && pattern.test(value);
    const places = ["id", "result", "formula", "reason", "notes"].map((name) => this.where(name, has));
    places.push(this.whereLaw((law) => has(law.equation) || has(law.truth) || law.names.some(has)));
    return (index) => places.some((place) => place(index));
  }

  /** Both answers to each case that two regressors share, and that only the first got right. */
  onlyFirst(pair) {
    const [first, second, outcome] = pair.split(",");
    const succeeded = this.where(outcome === "passed" ? "passed" : "recovered", Boolean);
    const [ours, theirs] = [first, second].map((regressor) => {
      const own = this.all.filter(FILTERS.regressor(this, regressor));
      return new Map(own.map((index) => [this.get("problem", index), index]));
    });
    const chosen = new Set();
    for (const [problem, index] of ours) {
      const partner = theirs.get(problem);
      if (problem === null || partner === undefined) continue;
      if (succeeded(index) && !succeeded(partner)) chosen.add(index).add(partner);
    }
    return (index) => chosen.has(index);
  }

  sortKey(key, index) {
    if (key === "equation" || key === "complexity") return this.laws[this.get("law", index)][key];
    return key === "length" ? this.get("formula", index)?.length ?? null : this.get(key, index);
  }

  /** Cases with no value come last, in either direction. */
  select(filters, key, direction) {
    if (!this.all.length) return [];
    const tests = filters.map(([name, wanted]) => FILTERS[name](this, wanted));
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
