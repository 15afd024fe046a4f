import type { Session } from "../api/types";
import { hrefOf } from "../state/route";

export function SessionList({ sessions }: { sessions: Session[]; selectedId: null }) {
  return (
    <ul>
      {sessions.map(({ id, name }) => (
        <li key={id}>
          <a href={hrefOf({ session: id })}>{name}</a>
        </li>
      ))}
    </ul>
  );
}
