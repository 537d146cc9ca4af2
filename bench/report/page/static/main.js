// The address after # chooses the view, so that Back, Forward and bookmarks work.

const VIEWS = ["overview", "episodes", "provenance", "task"];
const lastFocus = {};

async function route() {
  const hash = location.hash;
  const [name, search] = hash.slice(1).split("?");
  const current = VIEWS.includes(name) ? name : "overview";
  const view = document.getElementById(`${current}-view`);
  const query = new URLSearchParams(search);
  if (current === "episodes") showEpisodes(query);
  const page = current === "task" && (await taskPage(query));
  if (hash !== location.hash) return;
  if (page) view.replaceChildren(...page);
  for (const each of VIEWS) document.getElementById(`${each}-view`).hidden = each !== current;
  for (const link of document.querySelectorAll('header a[href^="#"]')) {
    link.ariaCurrent = (link.hash.slice(1) || "overview") === current ? "page" : null;
  }
  // A reader who comes back goes on from the link that they left by.
  const left = lastFocus[view.id];
  if (left?.isConnected) {
    left.focus({ preventScroll: true });
    left.scrollIntoView({ block: "center" });
  } else {
    view.querySelector("h1").focus({ preventScroll: true });
    scrollTo(0, 0);
    if (page) view.querySelector("mark")?.scrollIntoView({ block: "center" });
  }
}

/** A phone shows a row as a block, in which each figure needs its column's name. */
function nameCells(table) {
  for (const row of table.tBodies[0].rows) {
    let column = 0;
    for (const cell of row.cells) {
      cell.dataset.name = table.tHead.rows[0].cells[column].textContent;
      column += cell.colSpan;
    }
  }
}

document.querySelector("main").addEventListener("click", ({ target }) => {
  const link = target.closest("a");
  if (link) lastFocus[link.closest("main > div").id] = link;
  else if (getSelection().isCollapsed) target.closest(".linked tbody tr")?.querySelector("a").click();
});
for (const holder of document.querySelectorAll(".cost-chart")) {
  const chart = JSON.parse(holder.dataset.chart);
  const card = holder.closest(".card").style;
  card.setProperty("--label-stack", `${chart.points.length * LABEL_STEP}px`);
  card.setProperty("--label-width", `${Math.max(...chart.points.map(widthOf))}px`);
  keepDrawn(holder, (width, height) => costChart(chart, width, height));
}
document.querySelectorAll("table").forEach(nameCells);
document.querySelectorAll(".budgets").forEach(showBudgets);
history.scrollRestoration = "manual";
addEventListener("hashchange", route);
route();
