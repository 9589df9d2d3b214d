import { watch } from "./stream.js";

const $ = (id) => document.getElementById(id);
let changes = {}; // made here, and not yet sent

function showChoices(choices) {
  const labels = choices.map((value) => {
    const label = document.createElement("label");
    const input = Object.assign(document.createElement("input"), { type: "radio", name: "deocclude", value });
    label.append(input, value);
    return label;
  });
  $("deocclude").replaceChildren(...labels);
}

function showStrength() {
  const percent = `${Math.round(100 * $("strength").value)}%`;
  $("percent").textContent = percent;
  $("strength").style.setProperty("--filled", percent);
}

function showSignal(text) {
  $("signal").textContent = text;
  $("signal").className = text === "Live" ? "live" : "";
}

function onState(state) {
  if (state.error) {
    $("error").textContent = state.error;
    return;
  }
  if ($("deocclude").childElementCount !== state.choices.length) showChoices(state.choices);
  if (!Object.keys(changes).length) {
    $("strength").value = state.strength;
    for (const input of $("deocclude").querySelectorAll("input")) input.checked = input.value === state.deocclude;
    showStrength();
  }
  showSignal(state.has_signal ? "Live" : "No signal");
  $("source").textContent = state.source;
  $("shedding").hidden = !state.is_shedding;
  $("picture").style.setProperty("--shape", $("after").width / $("after").height);
  if (state.frames) {
    const figures = { fps: state.fps, delay: state.delay_ms, dropped: state.dropped, faces: state.faces };
    for (const [id, figure] of Object.entries(figures)) $(id).textContent = Math.round(figure).toLocaleString();
  }
}

function wish() {
  const wanted = { ...changes, before: $("split").value > 0 };
  changes = {};
  return wanted;
}

$("split").oninput = () => $("picture").style.setProperty("--split", `${$("split").value}%`);
$("strength").oninput = () => {
  changes.strength = Number($("strength").value);
  showStrength();
};
$("deocclude").onchange = ({ target }) => {
  changes.deocclude = target.value;
  $("error").textContent = "";
};
$("copy").onclick = async () => {
  await navigator.clipboard.writeText(new URL("view", location.href).href);
  $("copy").textContent = "Copied";
  setTimeout(() => ($("copy").textContent = "Copy address"), 1500);
};

watch({ canvases: [$("after"), $("before")], wish, onState, onEnd: () => showSignal("Stopped") });
