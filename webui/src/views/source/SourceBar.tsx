import { Icon } from "../../components/Icon";
import { formatPlace, plural } from "../../lib/format";
import { navigate } from "../../state/route";

interface Props {
  files: readonly string[];
  file: string;
  search: string;
  matchCount: number;
  badCount: number;
  onSearch(text: string): void;
  onNextMatch(backwards: boolean): void;
  onNextBad(): void;
}

export function SourceBar({ files, file, search, matchCount, badCount, onSearch, onNextMatch, onNextBad }: Props) {
  const choices = files.includes(file) ? files : [file, ...files];
  const name = formatPlace(file, null);
  return (
    <div class="view-bar">
      {choices.length > 1 ? (
        <select
          class="field source-files"
          aria-label="File"
          value={file}
          onChange={(event) => navigate({ params: { file: event.currentTarget.value, line: null } })}
        >
          {choices.map((each) => (
            <option key={each} value={each}>
              {formatPlace(each, null)} – {each}
            </option>
          ))}
        </select>
      ) : (
        <h2 class="source-files" title={file}>
          {name}
        </h2>
      )}
      <span class="spacer" />
      {badCount > 0 && (
        <button type="button" class="button quiet danger" title="Go to the next (n)" onClick={onNextBad}>
          <Icon name="alert" />
          {plural(badCount, "line")} with NaN or Inf
        </button>
      )}
      <span class="dim" aria-live="polite">
        {search !== "" && plural(matchCount, "line")}
      </span>
      <input
        type="search"
        class="field"
        aria-label="Find text or a node"
        placeholder="Find text or a node"
        value={search}
        onInput={(event) => onSearch(event.currentTarget.value)}
        onKeyDown={(event) => event.key === "Enter" && onNextMatch(event.shiftKey)}
      />
    </div>
  );
}
