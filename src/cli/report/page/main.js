// The list of functions, and the choice of one. The address holds the choice, so links and going back work.

/** @typedef {{title: string, key: (entry: Entry) => number | string, show: (entry: Entry) => string}} Column */

/** The list grows by this many rows whenever its end comes into view. */
const PAGE_OF_ROWS = 200;

/** @type {(entry: Entry) => number} */
const gain = ({ costs }) => costs[0] - costs[1];
/** @type {(entry: Entry) => number} */
const percent = (entry) => (entry.costs[0] ? (100 * gain(entry)) / entry.costs[0] : 0);

/** @type {Column[]} */
const COLUMNS = [
  { title: "function", key: (entry) => entry.name, show: (entry) => entry.name },
  { title: "insts", key: (entry) => entry.instructions[0], show: (entry) => figure(entry.instructions[0]) },
  {
    title: "gain",
    key: gain,
    show: (entry) => (entry.error ? "error" : gain(entry) < 1e3 ? gain(entry).toFixed(1) : figure(gain(entry))),
  },
  { title: "%", key: percent, show: (entry) => percent(entry).toFixed(1) },
];

function main() {
  /** @type {ReportData} */
  const { file, model, rules, functions } = JSON.parse(String(byId("data").textContent));
  const [list, body, filter] = [byId("list"), byId("functions"), /** @type {HTMLInputElement} */ (byId("filter"))];
  /** @type {(entry: Entry) => string} */
  const link = (entry) => `#${encodeURIComponent(entry.name)}`;
  const linked = new Map(functions.map((entry) => [link(entry), entry]));
  let [column, isDescending, listed] = [COLUMNS[2], true, functions];
  /** @type {Entry | undefined} */
  let chosen;

  /** @param {Entry} entry */
  function row(entry) {
    const name = html("td", { title: entry.name }, html("a", { href: link(entry) }, entry.name));
    const cells = COLUMNS.slice(1).map(({ show }) => html("td", {}, show(entry)));
    const element = html("tr", { class: entry.error ? "error" : gain(entry) ? "" : "idle" }, name, cells);
    element.style.setProperty("--share", `${percent(entry)}%`);
    element.classList.toggle("chosen", entry === chosen);
    element.addEventListener("click", () => (location.hash = link(entry)));
    return element;
  }

  function grow() {
    body.append(...listed.slice(body.childElementCount, body.childElementCount + PAGE_OF_ROWS).map(row));
  }

  function relist() {
    const wanted = filter.value.trim().toLowerCase();
    /** @type {(entry: Entry) => boolean} */
    const matches = ({ name, rules }) =>
      `@${name}`.toLowerCase().includes(wanted) || rules.some(([rule]) => rule.toLowerCase() === wanted);
    const { key } = column;
    listed = functions
      .filter(matches)
      .sort((a, b) => (key(a) === key(b) ? 0 : key(a) < key(b) === isDescending ? 1 : -1));
    heads.forEach((head, index) => {
      head.ariaSort = COLUMNS[index] !== column ? null : isDescending ? "descending" : "ascending";
    });
    body.replaceChildren();
    list.scrollTop = 0;
    grow();
  }

  async function choose() {
    const entry = (chosen = linked.get(location.hash) ?? listed[0]);
    const position = listed.indexOf(entry);
    while (body.childElementCount <= position) grow();
    [...body.children].forEach((element, index) => element.classList.toggle("chosen", index === position));
    body.children[position]?.scrollIntoView({ block: "nearest" });
    const view = entry ? await functionView(entry, rules) : [html("p", { class: "empty" }, "There are no functions.")];
    if (entry !== chosen) return;
    byId("function").replaceChildren(...view);
    byId("function").scrollTop = 0;
  }

  const heads = COLUMNS.map((own) => {
    const sort = () => {
      [column, isDescending] = [own, own === column ? !isDescending : own !== COLUMNS[0]];
      relist();
    };
    return html("th", {}, button(own.title, sort));
  });
  /** @type {(pair: (entry: Entry) => [number, number]) => string} */
  const total = (pair) => {
    /** @type {(side: number) => number} */
    const sum = (side) => functions.reduce((sum, entry) => sum + pair(entry)[side], 0);
    return change([sum(0), sum(1)]);
  };
  document.title = `phisat: ${file}`;
  byId("file").textContent = file;
  byId("totals").textContent = [
    `${figure(functions.filter(gain).length)} of ${counted(functions.length, "function")} improved`,
    `${model} cost ${total((entry) => entry.costs)}`,
    `instructions ${total((entry) => entry.instructions)}`,
  ].join("\n");
  byId("columns").append(...heads);
  filter.addEventListener("input", relist);
  list.addEventListener("scroll", () => list.scrollTop + 2 * list.clientHeight > list.scrollHeight && grow());
  addEventListener("hashchange", choose);
  relist();
  choose();
}

main();
