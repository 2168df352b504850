// The case table: it draws one page of the state in the address, and its controls change that state.

const PAGE = 25;
/** Charts lead to these orders, for which the table has no column. */
const OTHER_ORDERS = { secondsToLaw: "by seconds to the law", evaluationsToLaw: "by evaluations to the law" };

function onlyText(pair) {
  const [first, second, outcome = byId("table").dataset.measure] = pair.split(",");
  return `${outcome} by ${regressorOption(first)?.text}, not by ${regressorOption(second)?.text}`;
}

class Table {
  controls = [...byId("filters").querySelectorAll("[name]")];
  sorters = [...document.querySelectorAll("[data-sort]")];
  body = byId("table").tBodies[0];
  address = new Address((state) => this.render(state));
  heat = byId("heat") && new HeatMap(byId("heat"), (filter) => this.address.jump("cases", filter));

  constructor(cases) {
    this.cases = cases;
    for (const control of this.controls) this.setUp(control);
    for (const button of this.sorters) {
      const key = button.dataset.sort;
      button.addEventListener("click", () => this.change({ sort: this.address.state.sort === key ? `-${key}` : key }));
    }
    this.onPress("clear", () => this.address.go({}));
    this.onPress("previous", () => this.turn(-1));
    this.onPress("next", () => this.turn(1));
    this.body.addEventListener("click", ({ target }) => target.closest(".case") && this.toggle(target.closest(".case")));
    this.address.arrive(history.state === null);
    this.refitOnResize();
  }

  setUp(control) {
    const { name } = control;
    if (control.matches("[data-choices]")) {
      control.append(...this.cases.choices(name).map((choice) => new Option(choice, choice)));
    }
    if (control.options) control.hidden = control.options.length <= (name === "change" ? 1 : 2);
    control.addEventListener("input", () => {
      const isStillTyping = name === "text" && "text" in this.address.state;
      this.change({ [name]: control.value }, { isSmallStep: isStillTyping });
    });
  }

  /** A button that is really disabled would drop the keyboard's focus. */
  onPress(id, act) {
    byId(id).addEventListener("click", () => byId(id).getAttribute("aria-disabled") !== "true" && act());
  }

  refitOnResize() {
    let width = innerWidth;
    addEventListener("resize", () => {
      if (innerWidth !== width) fitFormulas(this.body);
      width = innerWidth;
    });
    addEventListener("beforeprint", () => fitFormulas(this.body));
  }

  change(changes, options) {
    this.address.go({ ...this.address.state, page: "", open: "", ...changes }, options);
  }

  turn(pages) {
    this.change({ page: this.page + pages > 1 ? this.page + pages : "" });
    byId("cases").scrollIntoView();
  }

  toggle(row) {
    this.setOpen(row, !row.nextElementSibling?.matches(".detail"));
    const open = [...this.body.querySelectorAll(".detail")].map((detail) => detail.previousSibling.dataset.index);
    this.address.write({ ...this.address.state, open: open.join(",") }, { isSmallStep: true });
  }

  setOpen(row, isOpen) {
    if (isOpen) row.after(detailRow(this.cases.record(Number(row.dataset.index))));
    else row.nextElementSibling.remove();
    row.querySelector("button").setAttribute("aria-expanded", isOpen);
  }

  render(state) {
    const filters = Object.entries(state).filter(([name, value]) => value && Object.hasOwn(FILTERS, name));
    const key = state.sort?.replace(/^-/, "");
    const sorter = this.sorters.find(({ dataset }) => dataset.sort === key);
    const hasOtherOrder = Object.hasOwn(OTHER_ORDERS, key);
    const direction = state.sort?.startsWith("-") ? -1 : 1;
    document.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
    sorter?.parentNode.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    this.showFilters(hasOtherOrder ? [...filters, ["sort", OTHER_ORDERS[key]]] : filters, state);
    this.drawPage(this.cases.select(filters, (sorter || hasOtherOrder) && key, direction), state);
  }

  /** Every filter in force can be seen: in its control, or else as a button that removes it. */
  showFilters(filters, state) {
    for (const control of this.controls) {
      const wanted = state[control.name] ?? "";
      if (control.value !== wanted) control.value = wanted;
      if (control.value !== wanted) control.append(new Option(wanted, wanted, false, true));
      if (wanted) control.hidden = false;
    }
    const others = filters.filter(([name]) => !this.controls.some((control) => control.name === name));
    byId("chips").replaceChildren(...others.map(([name, value]) => this.chip(name, value, state)));
    byId("clear").setAttribute("aria-disabled", !filters.length);
    this.heat?.mark(state);
  }

  chip(name, value, state) {
    const words = {
      found: () => `found, and then ${value}`,
      cell: () => `heat map: ${this.heat?.cellsOf(state).map((cell) => this.heat.place(cell))[0] ?? value}`,
      only: () => onlyText(value),
      r2: () => `R² ${value.startsWith(" ") ? "up" : "from "}${value}`,
      kinds: () => `perturbation: ${value}`,
      variables: () => `variables: ${value}`,
    };
    const text = words[name]?.() ?? value;
    const button = element("button", { type: "button", "aria-label": `Remove the filter ${text}` }, `${text} ✕`);
    button.addEventListener("click", () => {
      byId("clear").focus();
      this.change({ [name]: "" });
    });
    return button;
  }

  drawPage(chosen, state) {
    const pages = Math.max(Math.ceil(chosen.length / PAGE), 1);
    this.page = Math.min(Math.max(parseInt(state.page) || 1, 1), pages);
    const first = (this.page - 1) * PAGE;
    const rows = chosen.slice(first, first + PAGE).map((index) => summaryRow(this.cases.record(index)));
    this.body.replaceChildren(...rows);
    fitFormulas(this.body);
    const open = state.open?.split(",") ?? [];
    for (const row of rows) if (chosen.length === 1 || open.includes(row.dataset.index)) this.setOpen(row, true);
    const [from, to, total] = [first + 1, first + rows.length, chosen.length].map((n) => n.toLocaleString("en"));
    byId("count").textContent = rows.length ? `${from} to ${to} of ${total}` : "No case matches.";
    byId("previous").setAttribute("aria-disabled", this.page === 1);
    byId("next").setAttribute("aria-disabled", this.page === pages);
  }
}

readData().then((data) => new Table(new Cases(data)));
