for (const image of document.querySelectorAll("figure img")) {
  const figure = image.closest("figure");
  figure.querySelector("a[download]").href = image.src;
  const button = figure.querySelector("button");
  button.hidden = false;
  button.onclick = () => {
    button.textContent = figure.classList.toggle("large") ? "Fit to screen" : "Enlarge";
  };
}

// Not every browser lets a style sheet open a fold.
let closed = [];
addEventListener("beforeprint", () => {
  closed = [...document.querySelectorAll("details:not([open])")];
  for (const fold of closed) fold.open = true;
});
addEventListener("afterprint", () => {
  for (const fold of closed) fold.open = false;
});
