"""Trees, source and settings, on real jobs."""

import json
import os

import numpy as np
import pytest
from conftest import wait_until
from console_driver import Console, links, names, start_job


def spec_of(**model):
    return {
        "version": 1,
        "params": {"max_steps": 9, "batch_size": 8},
        "input": {"format": "synthetic", "x": {"shape": [4]}, "label": {"classes": 3}},
        "model": {
            **(model or {"output": "dense(x, 3)"}),
            "loss": "mean(softmax_cross_entropy(output, label))",
        },
        "train": {"minimize": "loss", "optimizer": "adam"},
    }


def nodes(reply):
    return [node["name"] for node in reply["data"]["nodes"]]


def depths_by_node_info(console, root, keys):
    depths, queue = {root: 0}, [root]
    for name in queue:
        info = console(f"ni {name}")["data"]
        for neighbour in [each.split(":")[0] for key in keys for each in info[key]]:
            if neighbour not in depths:
                depths[neighbour] = depths[name] + 1
                queue.append(neighbour)
    del depths[root]
    return depths


def test_a_tree_reaches_what_node_info_leads_to_at_the_same_depths(server):
    console = start_job(server, spec_of())
    for line, root, keys in [
        ("li -r", "loss/Mean", ["inputs"]),
        ("lo -r", "output/MatMul", ["recipients"]),
        ("lo -r -c", "output/MatMul", ["recipients", "control_recipients"]),
        ("li -rc", "train/Adam", ["inputs", "control_inputs"]),
    ]:
        expected = depths_by_node_info(console, root, keys)
        for limit in [1, 3, 20]:
            found = {}
            for node in console(f"{line} -d {limit} {root}")["data"]["nodes"]:
                found[node["name"]] = min(node["depth"], found.get(node["name"], limit))
            assert found == {name: depth for name, depth in expected.items() if depth <= limit}
    assert "|- (1) [Variable] output/weights/Variable" in console("li -t output/MatMul:0")["text"]
    assert "|- (1) (Ctrl) " in console("li -c train/Adam")["text"]
    assert nodes(console("li -d 5 loss/Mean")) == nodes(console("li -r -d 1 loss/Mean"))


def test_a_shared_sub_tree_is_opened_once(server):
    doublings = {f"h{i + 1}": f"h{i} + h{i}" for i in range(60)}
    console = start_job(server, spec_of(h0="x * 2", **doublings, output="dense(h60, 3)"))
    reply = console("li -r -d 100 h60/Add")
    assert len(nodes(reply)) == 2 * 61
    assert reply["text"].count("(opened elsewhere)") == 60


def test_run_prints_the_start_of_a_long_list_and_lt_prints_all(server):
    chain = {f"h{i + 1}": f"tanh(h{i})" for i in range(250)}
    console = start_job(server, spec_of(h0="x * 2", **chain, output="dense(h250, 3)"))
    reply = console("run")
    assert f"... and {len(reply['data']['tensors']) - 200} more. lt lists all" in reply["text"]
    assert "h250/Tanh:0" not in reply["text"]
    assert "h250/Tanh:0" in console("lt")["text"]


def test_the_depth_setting_limits_trees_and_outlasts_the_server(server):
    console = start_job(server, spec_of())
    assert console("config show")["data"] == {"graph_recursion_depth": 20, "mouse_mode": True}
    console("cfg set graph_recursion_depth 2")
    console("mouse off")
    assert max(node["depth"] for node in console("li -r loss/Mean")["data"]["nodes"]) == 2
    assert "from 1 to 1000" in console.refusal("config set graph_recursion_depth 0", "range")
    assert "true or false" in console.refusal("config set mouse_mode maybe", "invalid")
    assert 'Did you mean "mouse_mode"' in console.refusal("config set mouse_mod on", "invalid")
    server.restart()
    console = start_job(server, spec_of())
    assert console("config show")["data"] == {"graph_recursion_depth": 2, "mouse_mode": False}


def test_each_line_of_the_source_has_the_nodes_that_it_made(server, tmp_path):
    path = tmp_path / "my spec.json"
    text = json.dumps(spec_of(), indent=1)
    path.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    console = start_job(server, str(path))
    path.unlink()
    tensors = names(console("run"))
    listed = console("ls")
    shown = console(links(listed)[0])["data"]
    assert ([line["text"] for line in shown["lines"]], shown["problem"]) == (text.split("\n"), None)
    line_of = {name: line["line"] for line in shown["lines"] for name in line["names"]}
    assert all(console(f"ni {name}")["data"]["line"] == line for name, line in line_of.items())
    (counts,) = listed["data"]["files"]
    assert (counts["nodes"], counts["dumps"]) == (len(line_of), len(tensors))
    with_tensors = console("ps 'my spec.json' -t")["data"]["lines"]
    assert sorted(name for line in with_tensors for name in line["names"]) == sorted(tensors)
    short = console(f"ps 'my spec.json' -m 1 -b {line_of['output/MatMul']}")
    assert '"output"' in short["data"]["lines"][0]["text"]
    assert "output/MatMul" not in short["text"]
    assert "output/MatMul" in console(links(short)[1])["text"]
    assert console("ls -n output/MatMul")["data"]["files"][0]["nodes"] == 1
    assert console("ls -p nowhere")["data"]["files"] == []
    assert "ends before line 999" in console.refusal("ps 'my spec.json' -b 999", "range")
    (tmp_path / "other.txt").write_text("not the job's")
    assert "no node was made in" in console.refusal(f"ps {tmp_path}/other.txt", "not_found")


def test_a_file_that_changed_under_the_job_says_so(server, tmp_path):
    path = tmp_path / "spec.json"
    path.write_text(json.dumps(spec_of()))
    os.utime(path, (0, path.stat().st_mtime + 3600))
    console = start_job(server, str(path))
    assert "has changed since the job started" in console("ps spec.json")["text"]


def test_a_file_that_is_gone_still_has_its_line_numbers(server, tmp_path):
    path = tmp_path / "spec.json"
    path.write_text(json.dumps({**spec_of(), "params": {"max_steps": 10**9, "batch_size": 8}}))
    session = server.call("session.create", spec=str(path))["id"]
    wait_until(lambda: server.call("session.get", id=session)["state"] == "running")
    path.unlink()
    server.call("session.command", id=session, line="pause")
    shown = Console(server, session)("ps spec.json -m 99")
    assert "the file is not on the job's machine" in shown["text"]
    assert [(line["line"], line["text"]) for line in shown["data"]["lines"]] == [(1, "")]
    assert "output/MatMul" in shown["text"]


@pytest.mark.parametrize(
    ("on_nan", "prospect"), [("pause", "then ends"), ("skip", "then skips the bad step")]
)
def test_exit_at_an_incident_says_what_the_deadline_will_do(server, on_nan, prospect):
    spec = spec_of(output="log(dense(x, 3))")
    console = Console(server, server.call("session.create", spec=spec, paused=True, on_nan=on_nan)["id"])
    assert console("run")["data"]["session"]["stop"]["incident"]
    assert prospect in console("exit")["text"]


def test_exit_leaves_the_job_as_it_is_and_says_what_comes_next(server):
    console = start_job(server, spec_of())
    reply = console("quit")
    assert reply["data"]["leave"]
    assert "stays paused for 30 more minutes. Left alone, it then trains on" in reply["text"]
    assert reply["data"]["session"]["stop"]["id"] == console.first_stop
    console("continue")
    assert "The job has finished" in console("exit")["text"]
    assert console("ver")["data"]["version"] in console("version")["text"]
    for line in ["prev", "next", "/Soft.*", "/", "@[1, 2]"]:
        assert "curses screen" in console.refusal(line, "unsupported")


@pytest.mark.arithmetic
def test_ranges_count_what_numpy_counts(server):
    console = start_job(
        server, spec_of(wide="dense(x, 40000)", odd="log(relu(wide))", output="dense(odd, 3)")
    )
    console("run")
    values = np.array(console("pt -a odd/Log")["data"]["values"], dtype=np.float32)
    exact = repr(float(str(values[values > -np.inf][0])))
    for ranges, expected in [
        ("[-6,-5]", (values >= -6) & (values <= -5)),
        ("-inf,-inf", values == -np.inf),
        ("'[[-inf, -7], [-4, inf]]'", (values <= -7) | (values >= -4)),
        (f"{exact},{exact}", values == float(exact)),
    ]:
        assert console(f"pt odd/Log -r {ranges}")["data"]["in_ranges"] == expected.sum() > 0
    reply = console("pt odd/Log[0, :20] -r [-inf,-100] -n 0")
    marked = [
        span["text"].strip() for line in reply["rich"] for span in line if span.get("style") == "warning"
    ]
    assert marked == ["Highlighted", *["-inf"] * (values[0, :20] == -np.inf).sum()]
    feed = console("ri")["data"]["run"]["feeds"][0]
    assert "(100.00%)" in console(f"pf {feed} -n 7 -r -inf,inf")["text"]
    assert "-n can only be 0" in console.refusal("pt odd/Log -n 1", "range")
    assert "lower bound first" in console.refusal("pt odd/Log -r 1,0", "range")
    for wrong in ["1", "[1,2,3]", "[[0,1],2]", "nan,1", "[0,1]x"]:
        assert "is not a range" in console.refusal(f"pt odd/Log -r {wrong}", "invalid")


def test_run_watches_only_what_all_its_patterns_match(server):
    console = start_job(server, spec_of())
    everything = console("run")["data"]["tensors"]
    for flags, test in [
        ("--node_name_filter output/", lambda tensor: tensor["name"].startswith("output/")),
        ("--tensor_dtype_filter int", lambda tensor: tensor["dtype"].startswith("int")),
        ("-t 2 --op_type MatMul --node_name output/", lambda tensor: tensor["name"] == "output/MatMul:0"),
    ]:
        expected = [tensor["name"] for tensor in everything if test(tensor)]
        assert names(console(f"run {flags}")) == names(console("lt")) == expected != []
    assert console("pt output/weights/Variable")["data"]["shape"] == [4, 3]
    assert "patterns" in console.refusal("pt loss/Mean", "not_found")
    assert "leave no node" in console.refusal("run --node_name_filter MatMul", "invalid")
    assert len(names(console("run"))) == len(everything)


def test_the_profile_is_filtered_sorted_and_summed_by_line(server):
    console = start_job(server, spec_of())
    assert "Type run -p" in console.refusal("lp", "state")
    opened = console("run -p -t 5 --node_name_filter output")
    assert opened["text"].startswith("--- run-end (profiler mode): run #1: ")
    everything = console("lp")["data"]["nodes"]
    assert opened["data"]["profile"] == everything
    times = sorted(node["op_time_us"] for node in everything if node["op_time_us"] > 0)
    middle = times[len(times) // 2]
    line = console("ni output/MatMul")["data"]["line"]
    for flags, test in [
        (f"-o >{middle}us", lambda node: node["op_time_us"] > middle),
        (f"-o <={middle}", lambda node: node["op_time_us"] <= middle),
        (f"-o [{middle},100s]", lambda node: node["op_time_us"] >= middle),
        ("-e (0,100000ms)", lambda node: node["exec_time_us"] > 0),
        ("-t MatMul -n output -d cpu -f .*spec", lambda node: node["name"] == "output/MatMul"),
        (f"--min_lineno {line} --max_lineno {line + 1}", lambda node: node["line"] == line),
    ]:
        assert console(f"lp {flags}")["data"]["nodes"] == [node for node in everything if test(node)] != []
    for key, field in [("node", "name"), ("op_type", "op"), ("op_time", "op_time_us"), ("line", "line")]:
        found = [node[field] for node in console(f"lp -s {key} -r")["data"]["nodes"]]
        assert found == sorted((node[field] for node in everything), reverse=True)
    assert "Op Time (ms)" in console("lp --time_unit ms")["text"]
    assert "not a span of time" in console.refusal("lp -e 5", "invalid")

    costs = console("ps spec.json --cost_type op_time -t MatMul")
    products = [node for node in everything if node["op"] == "MatMul"]
    assert costs["data"]["lines"][line - 1]["time_us"] == pytest.approx(
        sum(node["op_time_us"] for node in products)
    )
    assert console(links(costs)[0])["data"]["nodes"] == products
    console("run")
    assert "names" in console("ps spec.json -t")["data"]["lines"][0]


def test_links_on_an_earlier_stop_stay_on_it(server):
    console = start_job(server, spec_of())
    earlier = console("run")["data"]["session"]["stop"]["id"]
    values = console("pt output/MatMul")["data"]["values"]
    console("run")
    listed = console("lt -n output/MatMul --stop -1")
    assert f"stop {earlier}" in listed["text"]
    assert console(links(listed)[-1])["data"]["values"] == values
