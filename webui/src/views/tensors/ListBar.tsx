import { useRef } from "preact/hooks";
import { Icon } from "../../components/Icon";
import { Segmented } from "../../components/Segmented";
import { useActions } from "../../state/actions";
import { amend, navigate, route } from "../../state/route";
import { type Arrangement, COLUMNS, choosing, MAX_SEARCH_LENGTH, nextSort, SUBSETS } from "./arrangement";
import type { Folding } from "./folding";
import type { Rows } from "./use-rows";

const LAYOUTS = [
  { value: "list", label: "List" },
  { value: "tree", label: "Tree" },
];

interface Props {
  arrangement: Arrangement;
  rows: Rows | undefined;
  hasViewer: boolean;
  fold(folding: Folding): void;
}

export function ListBar({ arrangement, rows, hasViewer, fold }: Props) {
  const { search, only, tree } = arrangement;
  const field = useRef<HTMLInputElement>(null);
  const lay = (layout: string) => navigate({ params: { layout: layout === "tree" ? layout : null } });
  const close = () => navigate({ params: choosing(route.peek().params, arrangement, null) });

  function startSearch(): void {
    field.current?.focus();
    field.current?.select();
  }

  useActions(
    [
      { id: "filter", title: "Filter the tensors", keys: ["/"], run: startSearch },
      { id: "damage", title: "List the tensors with NaN or Inf", run: () => amend({ q: null, only: "non_finite" }) },
      {
        id: "layout",
        title: `Show the tensors as a ${tree ? "list" : "tree"}`,
        run: () => lay(tree ? "list" : "tree"),
      },
      { id: "expand", title: "Open every scope", enabled: tree, run: () => fold({ expanded: true, toggled: [] }) },
      { id: "collapse", title: "Close every scope", enabled: tree, run: () => fold({ expanded: false, toggled: [] }) },
      { id: "close", title: "Close the tensor", enabled: hasViewer, run: close },
      // A narrow list hides some columns, and their heads with them.
      ...COLUMNS.map(({ key, title }) => ({
        id: `sort.${key}`,
        title: `Sort the tensors by ${title.toLowerCase()}`,
        run: () => amend({ sort: nextSort(arrangement, key) }),
      })),
    ].map((action) => ({ ...action, id: `tensors.${action.id}`, group: "Tensors" })),
  );

  function enterList(event: KeyboardEvent): void {
    if (event.key !== "ArrowDown" && event.key !== "Enter") return;
    event.preventDefault();
    field.current?.closest("section")?.querySelector<HTMLElement>(".tensor-grid")?.focus();
  }

  const subsets = Object.entries(SUBSETS).filter(([key]) => key !== "matched" || only === key || rows?.matched);
  return (
    <div class="view-bar">
      <input
        ref={field}
        class="field tensor-search"
        type="search"
        aria-label="Filter tensors"
        placeholder="Filter by name or op"
        maxLength={MAX_SEARCH_LENGTH}
        spellcheck={false}
        value={search}
        onInput={(event) => amend({ q: event.currentTarget.value })}
        onKeyDown={enterList}
      />
      <select
        class="field"
        aria-label="Kind of tensor"
        value={only}
        onChange={(event) => navigate({ params: { only: event.currentTarget.value } })}
      >
        {subsets.map(([key, title]) => (
          <option key={key} value={key}>
            {title}
          </option>
        ))}
      </select>
      <Segmented label="Layout" value={tree ? "tree" : "list"} options={LAYOUTS} onChange={lay} />
      {hasViewer && (
        <button
          type="button"
          class="button quiet tensors-close"
          aria-label="Close the tensor"
          title="Close the tensor, and widen the list"
          onClick={close}
        >
          <Icon name="cross" />
        </button>
      )}
    </div>
  );
}
