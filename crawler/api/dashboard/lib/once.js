// One press does one thing.

// The second click of a double click would land on whatever has taken the first one's place, such as
// Resume where Pause was. So would the repeats of a key that is held down.
export function ignoreRepeatedPresses() {
  const ignore = (event) => {
    if (!event.target.closest?.("button, a, summary") || event.target.closest(".pager")) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("click", (event) => event.detail > 1 && ignore(event), true);
  addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && ignore(event), true);
}

// Returns a function that runs a task, unless an earlier one is still running. Meanwhile `region` looks busy.
// Its buttons are not disabled, since that would take the focus from them.
export function oneAtATime(region) {
  return async (task) => {
    if (region.ariaBusy) return;
    region.ariaBusy = "true";
    try {
      await task();
    } finally {
      region.ariaBusy = null;
    }
  };
}
