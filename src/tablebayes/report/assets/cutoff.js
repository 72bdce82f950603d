// The slider of "Whom to pick". The page holds what each cut-off gives, and this shows one of them.

const slider = document.getElementById("cutoff");
if (slider) {
  slider.addEventListener("input", () => {
    const outcomes = [...document.getElementById("picked").children];
    outcomes.forEach((outcome, at) => (outcome.hidden = at !== slider.valueAsNumber));
    const { x, y } = outcomes[slider.valueAsNumber].dataset;
    const dot = document.querySelector("#gains circle");
    dot.setAttribute("cx", `${x}%`);
    dot.setAttribute("cy", `${100 - y}%`);
  });
  slider.closest("label").hidden = false;
}
