// Derives a view from the reader's choices, and hands it to each pane.
import { CallTree } from "./call_tree.js";
import { Changes } from "./changes.js";
import { Controls, setUpDivider, setUpHelp, setUpTheme } from "./controls.js";
import { Costs, findMatches, keptFunctions } from "./costs.js";
import { byId } from "./dom.js";
import { Flame } from "./flame.js";
import { showEmptiness, showHeader, showTitle } from "./header.js";
import { LabelPanel } from "./labels.js";
import { Lanes } from "./lanes.js";
import { labelFunctions } from "./namesakes.js";
import { Palette } from "./palette.js";
import { readProfile } from "./profile.js";
import { SampleSelection } from "./selection.js";
import { SourcePane } from "./source.js";
import { keepInAddress, stateFromAddress } from "./state.js";
import { Strip } from "./strip.js";
import { FunctionTable } from "./table.js";
import { findStates, StateBreakdown } from "./thread_states.js";
import { UntaggedNotice } from "./untagged.js";

/** Keeps each part of `old` that `state` leaves as it was, so that a pane can tell what is new. */
function deriveView(profile, state, old) {
  const changed = (...names) => names.some((name) => state[name] !== old.state?.[name]);
  const view = { ...old, profile, state };
  if (changed("type", "filters", "range", "widths"))
    view.selection = new SampleSelection(profile, state);
  if (changed("ownOnly")) view.kept = keptFunctions(profile, state.ownOnly);
  const { selection, kept } = view;
  if (selection !== old.selection)
    view.breakdown =
      state.type === profile.states?.type ? new StateBreakdown(profile, selection) : null;
  if (selection !== old.selection || kept !== old.kept) {
    view.costs = new Costs(profile, selection.amounts, kept);
    view.changes = profile.diff && new Changes(profile, selection, kept);
  }
  if (view.costs !== old.costs || changed("inverted", "group", "focus")) {
    view.tree = new CallTree(profile, selection.amounts, kept, state);
  }
  if (changed("search", "ownOnly")) view.matches = findMatches(profile, kept, state.search);
  return view;
}

class Page {
  constructor(profile) {
    this.profile = profile;
    byId("app").hidden = false;
    byId("app").classList.toggle("diff", Boolean(profile.diff));
    byId("strip").hidden = !profile.timeline;
    const update = (changes) => this.update(changes);
    this.controls = new Controls(profile, update, () => this.flame.zoomOut());
    this.labels = new LabelPanel(profile, update);
    this.untagged = new UntaggedNotice(profile);
    this.strip = profile.timeline && new Strip(profile, update);
    this.lanes = this.strip && profile.states && new Lanes(profile, update, this.strip);
    this.flame = new Flame(update, (zoomName) => this.controls.showChips(zoomName));
    this.table = new FunctionTable(profile, update);
    this.source = new SourcePane(update);
    setUpDivider();
    this.view = { palette: new Palette(profile) };
    this.show(stateFromAddress(profile));
    showTitle(profile, this.view.costs);
    addEventListener("hashchange", () => this.show(stateFromAddress(profile)));
  }

  update(changes) {
    const old = this.view.state;
    if (Object.keys(changes).every((name) => changes[name] === old[name])) return;
    const state = { ...old, ...changes };
    const isHidden = (fn) => state.ownOnly && this.profile.functions[fn]?.origin !== "own";
    if (changes.ownOnly && isHidden(state.focus)) state.focus = -1;
    if (changes.ownOnly && isHidden(state.chosen)) state.chosen = -1;
    this.show(state);
    keepInAddress(this.profile, state);
  }

  repaint() {
    this.view = { ...this.view, palette: new Palette(this.profile) };
    this.show(this.view.state);
  }

  show(state) {
    this.view = deriveView(this.profile, state, this.view);
    const { view, profile } = this;
    const { controls, labels, untagged, table, strip, lanes, flame } = this;
    for (const pane of [controls, labels, untagged, table, strip, lanes, flame]) {
      pane?.show(view);
    }
    const { ranked } = this.table;
    this.source.show(view, ranked.find((fn) => profile.functions[fn].path) ?? ranked[0]);
  }
}

document.addEventListener("DOMContentLoaded", () => {
  let page = null;
  setUpTheme(() => page?.repaint());
  setUpHelp();
  const profile = readProfile();
  labelFunctions(profile.functions);
  profile.states = findStates(profile);
  showHeader(profile);
  if (profile.sites.count === 0) showEmptiness(profile);
  else page = new Page(profile);
});
