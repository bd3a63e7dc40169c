// Not a module, so that it runs before the first paint. The key is the one that Django's admin keeps.
{
  const root = document.documentElement;
  root.dataset.theme = localStorage.getItem("theme") ?? "auto";

  document.addEventListener("click", ({ target }) => {
    if (!target.closest("[data-switch-theme]")) return;
    const systemIsDark = matchMedia("(prefers-color-scheme: dark)").matches;
    const isDark = root.dataset.theme === "auto" ? systemIsDark : root.dataset.theme === "dark";
    root.dataset.theme = isDark === systemIsDark ? (isDark ? "light" : "dark") : "auto";
    localStorage.setItem("theme", root.dataset.theme);
  });
}
