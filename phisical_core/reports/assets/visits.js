
// A jump within the page is a step in the browser's history. Each step keeps what the tables showed, and where.

function rememberView(step = "replaceState") {
  const views = [...tables].map(([section, table]) => [sections.indexOf(section), table.view]);
  history[step]({ views, scroll: scrollY }, "");
}

function asStep(jump) {
  rememberView();
  jump();
  rememberView("pushState");
}

function restoreView() {
  if (!history.state) return;
  const { views, scroll } = history.state;
  for (const [index, view] of views) if (sections[index]) build(sections[index]).view = view;
  // After the browser's own attempt, which was made on other rows.
  requestAnimationFrame(() => scrollTo(0, scroll));
}

// Browsers limit how often the history may be written, so it waits for a pause.
function followViews() {
  let timer;
  const soon = () => {
    clearTimeout(timer);
    timer = setTimeout(rememberView, 150);
  };
  addEventListener("scroll", soon);
  for (const name of ["input", "click"]) addEventListener(name, () => rememberView());
  addEventListener("popstate", () => {
    clearTimeout(timer);
    restoreView();
  });
  if (performance.getEntriesByType("navigation")[0]?.type === "back_forward") restoreView();
}
