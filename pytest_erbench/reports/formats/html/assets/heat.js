// The heat map is one stop for the Tab key. Arrows move within it, and Enter shows a cell's cases.

const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

class HeatMap {
  constructor(table, showCases) {
    this.table = table;
    const first = table.querySelector("[data-count]");
    first.tabIndex = 0;
    const onCell = (type, act) =>
      table.addEventListener(type, (event) => event.target.dataset.count && act(event.target, event));
    onCell("mouseover", (cell) => (cell.title = this.describe(cell)));
    onCell("focusin", (cell) => {
      cell.setAttribute("aria-label", this.describe(cell));
      byId("heat-focus").textContent = this.describe(cell);
    });
    onCell("click", (cell) => showCases(this.filterOf(cell)));
    onCell("keydown", (cell, event) => {
      if (event.key === "Enter" || event.key === " ") showCases(this.filterOf(cell));
      else if (Object.hasOwn(ARROWS, event.key)) this.move(cell, ...ARROWS[event.key]);
      else return;
      event.preventDefault();
    });
  }

  place(cell) {
    return `${this.table.tFoot.rows[0].cells[cell.cellIndex].textContent}, ${cell.parentNode.cells[0].textContent}`;
  }

  describe(cell) {
    return `${this.place(cell)}: ${cell.dataset.count}`;
  }

  filterOf(cell) {
    const line = cell.parentNode;
    return { regressor: line.parentNode.dataset.regressor, cell: `${line.sectionRowIndex - 1},${cell.cellIndex - 1}` };
  }

  /** The cells that a filter names: one for each regressor, unless it names a regressor too. */
  cellsOf({ regressor, cell }) {
    const [row, column] = cell.split(",").map(Number);
    return [...this.table.tBodies]
      .filter((body) => regressor === undefined || body.dataset.regressor === regressor)
      .map((body) => body.rows[row + 1]?.cells[column + 1])
      .filter((found) => found?.dataset.count);
  }

  mark(state) {
    for (const cell of this.table.querySelectorAll("[aria-selected]")) cell.removeAttribute("aria-selected");
    for (const cell of state.cell ? this.cellsOf(state) : []) cell.setAttribute("aria-selected", true);
  }

  /** To the next cell in this direction that has cases. */
  move(cell, down, across) {
    const { rows, tFoot } = this.table;
    let [row, column] = [cell.parentNode.rowIndex + down, cell.cellIndex + across];
    for (; rows[row] && tFoot.rows[0].cells[column]; row += down, column += across) {
      const next = rows[row].cells[column];
      if (!next?.dataset.count) continue;
      this.table.querySelector("[tabindex='0']").removeAttribute("tabindex");
      next.tabIndex = 0;
      return next.focus();
    }
  }
}
