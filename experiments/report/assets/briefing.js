// A plan's briefings: which one shows, and the leg of it that is being walked.

const briefed = scene.trails.flatMap((trail, index) => (trail.stops.length ? [index] : []));
const briefingRows = (route) => [...document.querySelectorAll(`[data-trail="${route}"] tbody tr`)];
const legsOf = (view) => scene.trails[view.route]?.stops ?? [];

/** The leg that is under way as a frame begins. */
const legAt = (view, frame) => Math.max(0, legsOf(view).findLastIndex(({ begun }) => begun <= frame));

function showBriefings(view) {
  for (const index of briefed) {
    const section = document.querySelector(`[data-trail="${index}"]`);
    section.hidden = (view.route ?? index) !== index;
    briefingRows(index).forEach((row, stop) => row.classList.toggle("chosen", !section.hidden && stop === view.stop));
  }
  const count = legsOf(view).length;
  byId("legs").hidden = view.route === null;
  byId("leg-count").textContent = view.stop === null ? `${count} legs` : `${view.stop + 1} of ${count}`;
  byId("last-leg").disabled = view.stop === null;
  byId("next-leg").disabled = view.stop === count - 1;
  byId("next-leg").textContent = view.stop === null ? "first leg ›" : "next leg ›";
}

/** Scrolls no further than brings the chosen row clear of the map, which stays in view. */
function revealLeg() {
  const chosen = document.querySelector("#briefings .chosen");
  if (!chosen) return;
  const theatre = byId("theatre");
  const isAbove = chosen.getBoundingClientRect().left < theatre.getBoundingClientRect().right;
  chosen.style.scrollMarginTop = `${isAbove ? theatre.offsetHeight : 0}px`;
  chosen.scrollIntoView({ block: "nearest" });
}
