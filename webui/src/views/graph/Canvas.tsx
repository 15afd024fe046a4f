import { useSignal, useSignalEffect } from "@preact/signals";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { GraphItem } from "../../api/types";
import { ActionButtons } from "../../components/ActionButtons";
import type { Point, Size } from "../../lib/geometry";
import { useActions } from "../../state/actions";
import { type Camera, fitted, opening, reading, showing, zoomed } from "./camera";
import type { Drawing } from "./drawing";
import { centreOf, nearestTowards } from "./geometry";
import { Frames, handleOf, Items } from "./Items";
import { type Colouring, keyOf } from "./model";
import { useGestures } from "./use-gestures";
import { Wires } from "./Wires";

const ZOOM_STEP = 1.3;
const PAN_PIXELS = 80;
const DIRECTIONS: Record<string, Point> = {
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
};

interface Props {
  drawing: Drawing;
  colouring: Colouring;
  /** When it changes, the selected node is brought into sight again. */
  summons: number;
  onActivate(item: GraphItem): void;
}

/** What has become worth a look since the last drawing: a newly selected node, or the stepper's. */
function newsOf({ picture }: Drawing, { picture: before }: Drawing): number | undefined {
  if (picture.revealed && picture.revealed.node !== before.revealed?.node) return picture.revealed.item;
  if (picture.next && picture.next.node !== before.next?.node) return picture.next.item;
  return picture.stop !== before.stop ? picture.origin?.item : undefined;
}

export function Canvas({ drawing, colouring, summons, onActivate }: Props) {
  const frame = useRef<HTMLFieldSetElement>(null);
  const sheet = useRef<HTMLDivElement>(null);
  const camera = useSignal<Camera>({ x: 0, y: 0, scale: 1 });
  const gestures = useGestures(camera);
  const { items, revealed, next, origin } = drawing.picture;
  const subject = (revealed ?? next ?? origin)?.item;
  const [focusedKey, setFocusedKey] = useState<string>();
  const focused = items.findIndex((item) => keyOf(item) === focusedKey);
  const current = focused >= 0 ? focused : (subject ?? 0);
  const screen = (): Size => ({ width: frame.current?.clientWidth ?? 0, height: frame.current?.clientHeight ?? 0 });

  const wires = useMemo(() => <Wires drawing={drawing} />, [drawing]);

  // Moving the camera draws no component again.
  function applyCamera(): void {
    const { x, y, scale } = camera.value;
    sheet.current?.style.setProperty("transform", `translate(${x}px, ${y}px) scale(${scale})`);
  }
  useSignalEffect(applyCamera);

  function cameraAfter(before: Drawing | undefined, isSummoned: boolean): Camera {
    if (before === undefined) return opening(drawing, drawing.boxes[subject ?? -1], screen());
    const news = drawing.boxes[newsOf(drawing, before) ?? (isSummoned ? (subject ?? -1) : -1)];
    if (news) return reading(camera.value, news, screen());

    // The outermost scope that opened or closed stays where it was, and the rest make way.
    const earlier = new Map(before.picture.items.map((item, i) => [keyOf(item), { item, box: before.boxes[i] }]));
    const toggled = items.filter((item) => earlier.get(keyOf(item))?.item.open === !item.open);
    const [anchor] = toggled;
    if (anchor === undefined) return camera.value;
    const [was, now] = [earlier.get(keyOf(anchor))?.box, drawing.boxes[items.indexOf(anchor)]];
    if (toggled.length > 1 || !was || !now) return opening(drawing, drawing.boxes[subject ?? -1], screen());
    const { x, y, scale } = camera.value;
    const held = { scale, x: x + (centreOf(was).x - centreOf(now).x) * scale, y: y + (was.y - now.y) * scale };
    return showing(held, now, screen());
  }

  const last = useRef<{ drawing?: Drawing; summons: number }>({ summons });
  useLayoutEffect(() => {
    if (last.current.drawing === drawing && last.current.summons === summons) return;
    camera.value = cameraAfter(last.current.drawing, last.current.summons !== summons);
    last.current = { drawing, summons };
    applyCamera();
  });

  function zoom(factor: number): void {
    camera.value = zoomed(camera.value, factor, centreOf({ x: 0, y: 0, ...screen() }));
  }
  function fit(): void {
    camera.value = fitted(drawing, screen());
  }
  const controls = [
    { id: "graph.zoom-out", title: "Zoom out", icon: "minus", keys: ["-"], run: () => zoom(1 / ZOOM_STEP) },
    { id: "graph.zoom-in", title: "Zoom in", icon: "plus", keys: ["+", "="], run: () => zoom(ZOOM_STEP) },
    { id: "graph.fit", title: "Fit the graph", icon: "fit", keys: ["f"], run: fit },
  ] as const;
  useActions(controls.map((control) => ({ ...control, group: "Graph" })));

  function move(event: KeyboardEvent): void {
    const direction = DIRECTIONS[event.key];
    if (direction === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    if (event.shiftKey) {
      const { x, y, scale } = camera.value;
      camera.value = { scale, x: x - direction.x * PAN_PIXELS, y: y - direction.y * PAN_PIXELS };
      return;
    }
    const centres = drawing.boxes.map((box, i) => centreOf(handleOf(drawing, i) ?? box));
    const target = centres[current] && nearestTowards(centres, centres[current], direction);
    sheet.current?.querySelector<HTMLElement>(`[data-position="${target}"]`)?.focus({ preventScroll: true });
  }

  function follow({ target }: FocusEvent): void {
    if (!(target instanceof HTMLElement)) return;
    const position = Number(target.dataset.position);
    const [item, box] = [items[position], handleOf(drawing, position)];
    if (item) setFocusedKey(keyOf(item));
    if (box && target.matches(":focus-visible")) camera.value = showing(camera.value, box, screen());
  }

  return (
    <div class="graph-stage">
      <fieldset
        ref={frame}
        class="graph-canvas"
        aria-label="Nodes and scopes. The arrow keys move between them."
        onKeyDown={move}
        onFocusIn={follow}
        {...gestures}
      >
        <div ref={sheet} class="graph-sheet">
          <Frames drawing={drawing} />
          {wires}
          <Items drawing={drawing} colouring={colouring} current={current} onActivate={onActivate} />
        </div>
      </fieldset>
      <div class="graph-zoom">
        <ActionButtons actions={controls} />
      </div>
    </div>
  );
}
