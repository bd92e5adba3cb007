// A table that sorts, filters and saves.
//
// A column has a `name` (as in files), a `heading`, and `of`, which gives a row's value. It may have
// a `meaning`; `isText`, or a number's `precision`; `labels` for its values; and `cell`, which shows one.

const FIRST_ROWS = 50;
const MOST_ROWS_AT_ONCE = 2000;
const alphabet = new Intl.Collator("en", { numeric: true });

function textOf(column, value) {
  if (value === null) return "";
  if (column.labels) return column.labels.get(value);
  if (column.isText) return value;
  if (!column.precision || value === 0 || Math.abs(value) >= 1000) return wholeNumbers.format(value);
  return Math.abs(value) < 0.001 ? value.toExponential(column.precision - 1) : value.toPrecision(column.precision);
}

// Gives the test that a filter's text stands for, or null if it makes no sense.
function filterTest(column, text) {
  if (column.labels) return value => String(value) === text;
  const wanted = text.trim().toLowerCase();
  if (column.isText) return value => value.toLowerCase().includes(wanted);
  const [, operator = "=", digits] = wanted.match(/^([<>]=?|=)?\s*(.*)$/s);
  const isWhole = !column.precision; // There, a comma marks thousands; elsewhere, decimals.
  const limit = Number(digits.replaceAll(",", isWhole ? "" : ".").replace("−", "-"));
  if (Number.isNaN(limit)) return null;
  if (!digits) return () => true;
  return value => {
    const relation = value < limit ? "<" : value > limit ? ">" : "=";
    return value !== null && operator.includes(relation);
  };
}

function sorted(rows, column, isDescending) {
  const compare = column.isText ? alphabet.compare : (one, other) => one - other;
  const keyed = rows.map(row => ({ row, value: column.of(row) }));
  keyed.sort((one, other) => {
    if (one.value === null || other.value === null) return (one.value === null) - (other.value === null);
    return compare(one.value, other.value) * (isDescending ? -1 : 1);
  });
  return keyed.map(each => each.row);
}

function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  // A spreadsheet would run this as a formula. pymcp's readers take the apostrophe off again.
  const text = /^'*[=+\-@\t\r]/.test(value) ? `'${value}` : value;
  return `"${text.replaceAll('"', '""')}"`;
}

function asCsv(columns, rows) {
  const lines = [columns.map(column => column.name), ...rows.map(row => columns.map(column => column.of(row)))];
  return lines.map(cells => `${cells.map(csvCell).join(",")}\n`).join("");
}

function glossary(columns) {
  const entries = columns.filter(column => column.meaning).map(({ name, heading, meaning }) => [
    html("dt", {}, heading, name !== heading && html("span", { class: "muted" }, ` (in files: ${name})`)),
    html("dd", {}, meaning),
  ]);
  return html("details", {}, html("summary", {}, "What the columns mean"), html("dl", {}, entries));
}

function filterField(column, key, onChange) {
  const attributes = { "aria-label": `Filter by ${column.heading}`, "data-filter": column.name };
  const chosen = remembered(key) ?? "";
  const field = column.labels
    ? choice([["", "all"], ...column.labels], chosen, attributes)
    : html("input", { ...attributes, value: chosen, size: 4, placeholder: column.isText ? "filter" : "> or <" });
  field.addEventListener(column.labels ? "change" : "input", () => {
    remember(key, field.value);
    onChange();
  });
  return field;
}

// `id` names the table's state in the address. `saved` turns the shown columns into the file's.
function listing({ id, columns, rows, fileName = id, saved = shown => shown, isWeak = () => false }) {
  const alignment = column => (column.isText || column.labels ? undefined : "number");
  const fields = columns.map(column => filterField(column, `${id}.is.${column.name}`, refresh));
  const headings = columns.map(column => {
    const button = html("button", { title: column.meaning, "data-sort": column.name }, column.heading);
    button.addEventListener("click", () => sortBy(column));
    return html("th", { scope: "col", class: alignment(column) }, button);
  });
  const body = html("tbody");
  const count = html("span", { class: "count muted", role: "status" });
  const more = html("button", { class: "more controls", onclick: showMore }, "Show more");
  let passing = rows;

  function sortBy(column) {
    const first = column.isText || ["rank", "p", "fdr"].includes(column.name) ? "ascending" : "descending";
    const second = first === "ascending" ? "descending" : "ascending";
    const isAgain = remembered(`${id}.sort`) === column.name && remembered(`${id}.order`) === first;
    remember(`${id}.sort`, column.name);
    remember(`${id}.order`, isAgain ? second : first);
    refresh();
  }

  function showMore() {
    remember(`${id}.rows`, body.rows.length + Math.min(4 * body.rows.length, MOST_ROWS_AT_ONCE));
    refresh();
  }

  function tableRow(row) {
    const cells = columns.map(column => {
      const value = column.of(row);
      return html("td", { class: alignment(column) }, column.cell?.(value) ?? textOf(column, value));
    });
    return html("tr", { class: isWeak(row) ? "weak" : undefined }, cells);
  }

  function refresh() {
    passing = rows;
    const filters = [];
    columns.forEach((column, place) => {
      const text = fields[place].value;
      const test = text && filterTest(column, text);
      fields[place].setAttribute("aria-invalid", test === null);
      if (test) passing = passing.filter(row => test(column.of(row)));
      if (text) filters.push(`${column.heading} ${test ? text : "needs a number, such as >0.5"}`);
    });
    const sortedBy = columns.find(column => column.name === remembered(`${id}.sort`));
    const order = remembered(`${id}.order`);
    if (sortedBy) passing = sorted(passing, sortedBy, order === "descending");
    columns.forEach((column, place) => headings[place].setAttribute("aria-sort", column === sortedBy ? order : "none"));

    const shown = passing.slice(0, Number(remembered(`${id}.rows`)) || FIRST_ROWS);
    body.replaceChildren(...shown.map(tableRow));
    more.hidden = shown.length === passing.length;
    count.textContent = (more.hidden ? "" : `First ${wholeNumbers.format(shown.length)} of `)
      + counted(passing.length, "row")
      + (filters.length ? `, filtered from ${wholeNumbers.format(rows.length)} (${filters.join("; ")})` : "");
  }

  refresh();
  const saveAll = () => save(`${fileName}.csv`, "text/csv", asCsv(saved(columns), passing));
  const filterRow = html("tr", { class: "filters controls" }, fields.map(field => html("td", {}, field)));
  return html("div", { id, class: "listing" },
    html("div", { class: "toolbar" }, html("button", { class: "save controls", onclick: saveAll }, "Save as CSV"), count),
    glossary(columns),
    html("div", { class: "scrolls" }, html("table", {}, html("thead", {}, html("tr", {}, headings), filterRow), body)),
    html("div", { class: "toolbar" }, more));
}
