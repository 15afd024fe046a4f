import { formatCount } from "../../lib/format";
import { clamp } from "../../lib/geometry";
import { useActions } from "../../state/actions";
import { amend, navigate } from "../../state/route";
import { type Index, isDrawn, type Plane } from "./plane";

interface Props {
  plane: Plane;
  marked: Index | null;
}

/** The mark moves with the slice, so that one position can be followed along an axis. */
function cut({ plane, marked }: Props, axis: number, position: number): void {
  if (!Number.isInteger(position)) return;
  const index = [...(marked ?? plane.origin)];
  index[axis] = clamp(position, 0, (plane.shape[axis] ?? 1) - 1);
  amend(marked === null ? { slice: String(index) } : { at: String(index) });
}

/** Gives an axis a role. If it had the other one, the two change places. */
function draw({ rowAxis, columnAxis }: Plane, axis: number, role: string): void {
  const axes =
    role === "rows"
      ? [axis, axis === columnAxis ? rowAxis : columnAxis]
      : [axis === rowAxis ? columnAxis : rowAxis, axis];
  navigate({ params: { axes: String(axes), zoom: "fit" } });
}

export function useAxisActions(props: Props): void {
  const { plane } = props;
  const sliced = [...plane.shape.keys()].filter((axis) => !isDrawn(plane, axis) && plane.shape[axis] !== 1).at(-1);
  const step = (id: string, title: string, key: string, by: number) => ({
    id: `viewer.${id}`,
    title,
    group: "Viewer",
    keys: [key],
    enabled: sliced !== undefined,
    run: () => sliced !== undefined && cut(props, sliced, (plane.origin[sliced] ?? 0) + by),
  });
  useActions([
    step("slice.next", "Next slice", ".", 1),
    step("slice.previous", "Previous slice", ",", -1),
    {
      id: "viewer.transpose",
      title: "Swap rows and columns",
      group: "Viewer",
      keys: ["t"],
      enabled: plane.rowAxis !== null,
      run: () => transpose(plane),
    },
  ]);
}

export function transpose(plane: Plane): void {
  if (plane.columnAxis !== null) draw(plane, plane.columnAxis, "rows");
}

/** For each axis, its role, and for one that is not drawn, where it is cut. */
export function Axes(props: Props) {
  const { plane } = props;
  return (
    <div class="view-bar viewer-axes">
      {[...plane.shape.entries()].map(([axis, length]) => {
        const role = axis === plane.rowAxis ? "rows" : axis === plane.columnAxis ? "columns" : "slice";
        const position = {
          min: 0,
          max: length - 1,
          value: plane.origin[axis],
          onInput: ({ currentTarget }: { currentTarget: HTMLInputElement }) =>
            cut(props, axis, currentTarget.valueAsNumber),
        };
        return (
          <span key={axis} class="viewer-axis">
            <span>
              <span class="dim">axis {axis}:</span> {formatCount(length)}
            </span>
            <select
              class="field"
              aria-label={`Role of axis ${axis}`}
              value={role}
              onChange={(event) => draw(plane, axis, event.currentTarget.value)}
            >
              <option value="rows">rows</option>
              <option value="columns">columns</option>
              {role === "slice" && <option value="slice">slice</option>}
            </select>
            {role === "slice" && length > 1 && (
              <>
                <input type="range" aria-label={`Slide along axis ${axis}`} {...position} />
                <input
                  type="number"
                  class="field"
                  style={{ width: `${String(length).length + 4}ch` }}
                  aria-label={`Position on axis ${axis}`}
                  {...position}
                />
              </>
            )}
          </span>
        );
      })}
    </div>
  );
}
