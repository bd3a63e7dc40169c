// As a card is edited, asks the server again what its buttons would do. Undeploying asks first.

const PAUSE_MS = 250;
const question = document.getElementById("undeploy-dialog");

function askToUndeploy(card, button) {
  const { environment, first, last } = card.elements;
  const typed = [first.value && `from ${first.value}`, last.value && `until ${last.value}`].filter(Boolean).join(" ");
  question.querySelector("[data-environment]").textContent = environment.value;
  question.querySelector("[data-dates]").textContent = button.closest("[data-window]")?.dataset.window ?? (typed || "on every date");
  Object.assign(question.querySelector("[name=action]"), { value: button.value }).setAttribute("form", card.id);
  question.showModal();
}

for (const card of document.querySelectorAll(".deploy-card")) {
  let timer;
  let request;

  const check = async () => {
    const body = new URLSearchParams(new FormData(card));
    body.set("action", "check");
    request?.abort();
    const { signal } = (request = new AbortController());
    try {
      const response = await fetch(location.pathname, { method: "POST", body, signal, redirect: "error" });
      if (!response.ok) throw new Error(response.statusText);
      const answer = new DOMParser().parseFromString(await response.text(), "text/html");
      const fresh = answer.querySelectorAll("[data-checked]");
      card.querySelectorAll("[data-checked]").forEach((part, index) => {
        if (part.innerHTML !== fresh[index].innerHTML) part.innerHTML = fresh[index].innerHTML;
      });
    } catch {
      // The old verdict no longer applies, and the server judges the click in any case.
      if (!signal.aborted) card.querySelectorAll("[data-checked] button").forEach((each) => { each.disabled = false; });
    }
  };

  card.addEventListener("submit", (event) => {
    if (!card.contains(event.submitter) || !event.submitter.value.startsWith("undeploy")) return;
    event.preventDefault();
    askToUndeploy(card, event.submitter);
  });

  for (const type of ["input", "change"]) {
    card.addEventListener(type, () => {
      clearTimeout(timer);
      timer = setTimeout(check, PAUSE_MS);
    });
  }
}
