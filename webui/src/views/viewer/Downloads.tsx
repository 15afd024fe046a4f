import { Icon } from "../../components/Icon";
import { useActions } from "../../state/actions";
import { useServer } from "../../state/server";
import { saveCommand } from "./commands";
import { formatSlice, type Plane } from "./plane";
import type { Subject } from "./source";

export function Downloads({ subject, plane }: { subject: Subject; plane: Plane }) {
  const server = useServer();
  const what = subject.against === undefined ? "tensor" : "difference";
  const downloads = [{ label: ".npy", title: `Download the ${what} as .npy`, slice: "" }];
  if (plane.shape.length > 2)
    downloads.push({ label: "Slice", title: "Download the slice as .npy", slice: formatSlice(plane) });
  const save = (slice: string) => void server.enter(subject.id, saveCommand(subject, slice));
  useActions(
    downloads.map(({ label, title, slice }) => ({
      id: `viewer.save.${label}`,
      title,
      group: "Viewer",
      run: () => save(slice),
    })),
  );
  return (
    <span class="viewer-group">
      {downloads.map(({ label, title, slice }) => (
        <button
          key={label}
          type="button"
          class="button quiet"
          title={title}
          aria-label={title}
          onClick={() => save(slice)}
        >
          <Icon name="download" />
          {label}
        </button>
      ))}
    </span>
  );
}
