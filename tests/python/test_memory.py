from trainstop.probe.memory import headroom

MIB = 1 << 20


def system(root, files):
    for name, text in {"proc/meminfo": "MemTotal: 9000000 kB\nMemAvailable: 8192000 kB\n", **files}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{text}\n")
    return root


def test_with_no_limit_it_is_the_machines_free_memory(tmp_path):
    assert headroom(system(tmp_path, {})) == 8000 * MIB


def test_a_limit_on_an_enclosing_group_counts_and_cached_files_do_not(tmp_path):
    files = {
        "proc/self/cgroup": "0::/slurm/job_7/step_0",
        "sys/fs/cgroup/slurm/job_7/step_0/memory.max": "max",
        "sys/fs/cgroup/slurm/job_7/step_0/memory.current": 800 * MIB,
        "sys/fs/cgroup/slurm/job_7/memory.max": 1000 * MIB,
        "sys/fs/cgroup/slurm/job_7/memory.current": 900 * MIB,
        "sys/fs/cgroup/slurm/job_7/memory.stat": f"anon 1\ninactive_file {50 * MIB}",
    }
    assert headroom(system(tmp_path, files)) == 150 * MIB


def test_a_container_under_the_first_version_sees_its_group_at_the_top(tmp_path):
    files = {
        "proc/self/cgroup": "5:cpu,cpuacct:/docker/ab\n4:memory:/docker/ab",
        "sys/fs/cgroup/memory/memory.limit_in_bytes": 100 * MIB,
        "sys/fs/cgroup/memory/memory.usage_in_bytes": 101 * MIB,
    }
    assert headroom(system(tmp_path, files)) == 0


def test_a_system_that_tells_nothing_has_no_figure(tmp_path):
    assert headroom(tmp_path) is None
