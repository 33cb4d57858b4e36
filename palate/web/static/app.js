// Every page works without this script. With it, a form marked data-live answers as it is filled in: the server
// renders the page again, and the parts marked data-region are swapped.
const TYPING_PAUSE_MS = 150;

document.documentElement.classList.add("scripted");

for (const button of document.querySelectorAll("[data-print]")) {
  button.hidden = false;
  button.addEventListener("click", () => print());
}

// On a phone the menu is wider than the screen.
const tab = document.querySelector(".tabs [aria-current]");
tab?.parentElement.scrollTo(tab.offsetLeft + tab.offsetWidth / 2 - innerWidth / 2, 0);

for (const form of document.querySelectorAll("form[data-live]")) {
  let timer, underWay;

  async function refresh(changed) {
    const address = new URL(form.action);
    address.search = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    underWay?.abort();
    underWay = new AbortController();
    try {
      const reply = await fetch(address, { signal: underWay.signal });
      const page = new DOMParser().parseFromString(await reply.text(), "text/html");
      const regions = [...document.querySelectorAll("[data-region]")].filter((region) => !region.contains(changed));
      if (!regions.every((region) => page.getElementById(region.id))) return location.assign(address);
      for (const region of regions) region.replaceWith(page.getElementById(region.id));
      history.replaceState(null, "", address);
      document.getElementById("status").textContent = document.querySelector("[data-status]")?.textContent ?? "";
    } catch (error) {
      if (error.name !== "AbortError") location.assign(address);
    }
  }

  form.addEventListener("input", ({ target }) => {
    clearTimeout(timer);
    underWay?.abort();
    if (target.validity.valid || target.validity.valueMissing) timer = setTimeout(refresh, TYPING_PAUSE_MS, target);
  });
}
