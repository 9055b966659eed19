// All that is shown of one function.

/** A function with more instructions than this has its code and graphs drawn only when asked. */
const MAX_EAGER = 1500;

/**
 * @param {Entry} entry
 * @returns {Promise<Detail>}
 */
function unpack({ detail }) {
  const bytes = Uint8Array.from(atob(detail), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate-raw"))).json();
}

/** @param {[number, number]} pair */
function change([before, after]) {
  const share = before && after !== before ? ` (−${((100 * (before - after)) / before).toFixed(1)}%)` : "";
  return `${figure(before)} → ${figure(after)}${share.replace("−-", "+")}`;
}

/**
 * A section that is drawn when it is first open.
 * @param {string} id
 * @param {Child[]} heading
 * @param {boolean} isOpen
 * @param {() => Child | Child[]} draw
 */
function section(id, heading, isOpen, draw) {
  const element = html("details", { id }, html("summary", {}, heading));
  const fill = () => element.open && element.childElementCount === 1 && filled(element, {}, [draw()]);
  element.open = isOpen;
  element.addEventListener("toggle", fill);
  fill();
  return element;
}

/** @param {Record<string, string>} meanings What each class of swatch stands for. */
function legend(meanings) {
  const swatches = Object.entries(meanings).map(([kind, meaning]) =>
    html("span", { class: `swatch ${kind}` }, meaning),
  );
  return html("span", { class: "legend" }, swatches);
}

/**
 * @param {Entry} entry
 * @param {ReportData["rules"]} rules
 */
function rulesView(entry, rules) {
  if (!entry.rules.length) return html("p", { class: "empty" }, "No rule has a part in the result.");
  const item = (/** @type {[string, number]} */ [name, count]) => {
    const { description, place, text } = rules[name];
    const line = [html("span", { class: "times" }, `${count}×`), html("b", {}, name), html("span", {}, description)];
    return html("details", {}, html("summary", {}, line), html("pre", {}, `; ${place}\n${text}`));
  };
  return html("div", { class: "rules" }, entry.rules.toSorted((a, b) => b[1] - a[1]).map(item));
}

/** @param {Contest | null} contest */
function extractorsView(contest) {
  if (!contest) return html("p", { class: "empty" }, "The first round had nothing to choose.");
  const { start, bound, costs } = contest;
  const best = Math.min(start, ...costs.map(([, cost]) => cost ?? start));
  /** @type {(result: [string, number | null]) => HTMLElement} */
  const row = ([name, cost]) => {
    if (cost === null) {
      return html(
        "tr",
        {},
        html("th", {}, name),
        html("td", { colspan: 3, class: "skipped" }, "not tried; ask with --function"),
      );
    }
    const bar = html("div", { class: "bar" });
    bar.style.width = `${cost < start ? (100 * (start - cost)) / (start - best) : 0}%`;
    const verdict = bound !== null && cost <= bound ? "optimal" : cost > start ? "a loss" : "";
    return html(
      "tr",
      {},
      html("th", {}, name),
      html("td", {}, figure(cost)),
      html("td", {}, bar),
      html("td", {}, verdict),
    );
  };
  const none = html("tr", {}, html("th", {}, "no offer"), html("td", {}, figure(start)), html("td", { colspan: 2 }));
  return html("table", { class: "contest" }, none, costs.map(row));
}

/** @param {RoundGraph[]} rounds */
function roundsView(rounds) {
  if (!rounds.length) return html("p", { class: "empty" }, "The function was skipped.");
  const [caption, stage] = [html("span", { class: "caption" }), html("div")];
  /** @type {(index: number) => void} */
  const show = (index) => {
    const { offered, taken, is_whole, classes } = rounds[index];
    tabs.forEach((tab, position) => (tab.ariaPressed = String(position === index)));
    const extent = is_whole || !offered ? "" : "; only the classes with a choice are drawn, and what they need";
    caption.textContent = `${taken} of ${counted(offered, "offer")} taken${extent}`;
    stage.replaceChildren(classes.length ? egraphView(rounds[index]) : "");
  };
  const tabs = rounds.map(({ round }, index) => button(`round ${round}`, () => show(index)));
  show(0);
  return [html("div", { class: "tabs" }, tabs, caption), stage];
}

/**
 * @param {Entry} entry
 * @param {ReportData["rules"]} rules
 */
async function functionView(entry, rules) {
  const title = html("h2", {}, `@${entry.name}`);
  if (entry.error) return [title, html("p", { class: "error" }, `It is kept as it was: ${entry.error}`)];
  const detail = await unpack(entry);
  const [before, after] = [detail.before, detail.after ?? detail.before];
  const facts = Object.entries({
    cost: change(entry.costs),
    instructions: change(entry.instructions),
    blocks: change([before.blocks.length, after.blocks.length]),
    [counted(entry.rounds, "round")]: detail.after || !entry.rounds ? entry.stop : `${entry.stop}; nothing was cheaper`,
  });
  const isEager = entry.instructions[0] <= MAX_EAGER;
  const cfgs = () => html("div", { class: "pair" }, cfgView(before, after, "removed"), cfgView(after, before, "added"));
  const fates = legend({ removed: "gone", changed: "changed or moved", added: "new" });
  const marks = legend({ extracted: "extracted", unused: "not extracted", choice: "class with a choice" });
  return [
    html(
      "header",
      {},
      title,
      html(
        "dl",
        {},
        facts.flatMap(([term, fact]) => [html("dt", {}, term), html("dd", {}, fact)]),
      ),
    ),
    section("code", ["Code", fates], isEager, () => codeView(detail)),
    section("cfg", ["CFG, before and after"], isEager, cfgs),
    html(
      "div",
      { class: "stack" },
      section("rules", ["Rules used"], true, () => rulesView(entry, rules)),
      section("extractors", ["Extractors' costs in round 1"], true, () => extractorsView(detail.contest)),
    ),
    section("egraph", ["E-graph", marks], isEager, () => roundsView(detail.rounds)),
  ];
}
