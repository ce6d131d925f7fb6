# SPDX-License-Identifier: GPL-2.0
"""The benchmarks' arithmetic and data files."""

import json
import re
import tempfile
import unittest
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

from lab import BUILD, LAB, LabError
from lab.bench import (
    chart,
    entry,
    exempt,
    model,
    published,
    report,
    section,
    setups,
    suites,
    summary,
    tables,
    targets,
    user_auto,
    user_global,
)
from lab.bench.data import INDEX, Data

COSTS = setups.model("on")
WORKLOADS = {*INDEX, *tables.KEY, *(f"getppid+{pages}" for pages in chart.PAGES[1:])}
WORKLOADS |= {*tables.POLICY_WORKLOADS, *suites.PROCESSES, *suites.losses().values()}
WORKLOADS |= {*user_global.WORKLOADS, *entry.WORKLOADS, *exempt.WORKLOADS}
WORKLOADS |= {*user_auto.WORKLOADS, "redis1"}
STEP_FIGURES = {
    f"{change}-{size}-{part}": 1
    for change in ("promote", "demote")
    for size in suites.STEP_MEGABYTES
    for part in ("steps", "longest", "total")
}
WORKLOADS |= {row[1] for row in summary.ROWS}
WORKLOADS |= {f"churn-{kind}" for kind in targets.CHURN}
WORKLOADS |= set(re.findall(r'workload = "(.*?)"', (LAB / "bench/published.toml").read_text()))


def events(**counts):
    return dict.fromkeys(model.EVENTS, 0) | {k.replace("_", "-"): v for k, v in counts.items()}


def made_up(setup, suite):
    """Stock's PTI costs 10 TLB misses, and the series' 200 instructions."""
    if "off" in setup:
        counts = events(instruction=1000, tlb_miss=1)
    elif "stock" in setup:
        counts = events(instruction=1000, tlb_miss=11)
    else:
        counts = events(instruction=1200, tlb_miss=1)
    names = [name for name in WORKLOADS if suites.suite_of(name) == suite]
    names += suites.habits().values() if suite == "habits" else []
    return suites.Measured(dict.fromkeys(names, counts), STEP_FIGURES)


def data_for(part):
    return Data({need: made_up(*need) for need in part.needs})


def rendered(name):
    (part,) = (each for each in report.sections() if each.name == name)
    return part.render(data_for(part))


class Sharing(unittest.TestCase):
    def test_one_guest_counts_for_machines_that_differ_in_nothing_that_it_does(self):
        for setup, counted_by in (
            ("stock+on+vm-cr4-exits+layout2", "stock+on+vm+layout2"),
            ("on+vm-cr4-exits+userauto", "on+vm-cr4-exits+userauto"),
            ("on+vm-cr4-exits+userglobal", "on+vm-cr4-exits+userglobal"),
            ("on+vm", "on+vm"),
            ("on+westmere", "on+westmere"),
        ):
            self.assertEqual(setups.counted_by(setup), counted_by)


class Report(unittest.TestCase):
    def test_each_section_asks_for_its_guests_and_has_its_place_in_the_manual(self):
        texts = {part.name: report.render(part, data_for(part)) for part in report.sections()}
        listed = re.findall(r"^\[(\S+)\]$", report.TABLES.read_text(), re.M)
        self.assertCountEqual(texts, [*listed, *report.PAGES])
        for name, path in report.PAGES.items():
            filled = section.fill_page(path.read_text(), name, texts[name])
            self.assertIn(f"{name} -->\n\n{texts[name]}\n<!-- end -->\n", filled)
            self.assertEqual(section.fill_page(filled, name, texts[name]), filled)

    def test_one_table_can_be_renewed_alone(self):
        old = report.TABLES.read_text()
        self.assertEqual(report.updated_tables(old, {}), old)
        new = report.updated_tables(old, {"churn": "new\n"})
        self.assertEqual(new, re.sub(r"(?s)(\[churn\]\n).*?(\n\[)", r"\1new\n\2", old))

    def test_the_summary_gives_the_time_that_pti_adds(self):
        self.assertRegex(
            rendered("summary"), r"\n\| A compile +\| Skylake +\| \+43.1% \| +\+19.1% \|\n"
        )

    def test_overhead_is_reckoned_from_stock_without_pti(self):
        self.assertRegex(rendered("overhead"), r"\ngcc +1,045( +\+43.1% +\+19.1% +0.44){4}\n")

    def test_a_target_that_depends_on_an_assumed_cost_names_it(self):
        text = rendered("sensitivity")
        self.assertRegex(
            text, r"\nflush1\+256 +on +instruction doubled, TLB miss halved +0.222-0.889"
        )
        self.assertRegex(text, r"\ngcc +on +none +0.222-0.889 +1.00\n")
        self.assertRegex(text, r"\nflush1\+256 +on\+sandybridge +the costs as they are ")

    def test_a_rate_is_turned_into_time(self):
        row = r"689 / 374 +\+84% +1,045 / 1,495 +\+43% +\+19% +too small\n"
        self.assertRegex(rendered("syscall-index"), row)

    def test_a_setting_that_was_not_published_gets_no_verdict(self):
        self.assertRegex(rendered("global-skylake"), r"none / text +none +1,245 / 1,245 .* n/a\n")

    def test_a_missed_target_shows(self):
        times = r"\+43.1% +\+19.1% +0.444"
        self.assertRegex(rendered("targets"), rf"{times} +0.62 +yes\n.* {times} +0.20 +NO\n")

    def test_layouts_are_averaged_by_their_cycles(self):
        target = targets.Target("on+vm", "getppid", 1, layouts=2)
        data = Data({need: made_up(*need) for need in target.needs()})
        for setup, cycles in (("on+vm+layout2", 1845), ("stock+on+vm+layout2", 1595)):
            data.guests[setup, "micro"].events["getppid"] = events(instruction=cycles)
        self.assertEqual(targets.cells(data, target)[2:], ["1.000", "0.444-1.455", "1.00", "yes"])

    def test_a_query_s_cost_leaves_connecting_out(self):
        timings = [
            {"name": name, "events": events(instruction=count), "median_ns": 1}
            for name, count in (("short", 5000), ("select1", 5000 + 7 * 1600))
        ]
        result = {"machine": {"test_cpu": True}, "kind": "bench", "command": [], "timings": timings}
        self.assertEqual(
            suites.parse(json.dumps(result), COSTS).events["select1"]["instruction"], 7
        )

    def test_runs_are_averaged_if_their_counts_match_the_clock(self):
        def output(*runs):
            timings = [
                {"name": "x", "events": events(instruction=count), "median_ns": ns}
                for count, ns in runs
            ]
            return json.dumps({"machine": {"test_cpu": True}, "kind": "bench", "timings": timings})

        measured = suites.parse(output((100, 100), (200, 200), (900, 300)), COSTS)
        self.assertEqual(measured.events["x"]["instruction"], 150)
        disturbed = output(*((count, count) for count in (900, 100, 90, 110, 100, 110)))
        self.assertEqual(suites.parse(disturbed, COSTS).events["x"]["instruction"], 105)
        with self.assertRaisesRegex(LabError, "x: the counts and the clock differ"):
            suites.parse(output((900, 300)), COSTS)

    def test_a_disturbed_guest_gets_one_later_start(self):
        suite, disturbed = suites.Suite(["work"]), suites.DisturbedError("x")
        with mock.patch.object(suites, "run_commands", side_effect=[disturbed, "figures"]) as boot:
            self.assertEqual(suites.run("on", suite, BUILD), "figures")
        first, second = (call.args[2] for call in boot.call_args_list)
        self.assertEqual(first, ["work"])
        self.assertRegex(second[0], ".; work$")
        for error, boots in ((disturbed, 2), (LabError("a workload failed"), 1)):
            with mock.patch.object(suites, "run_commands", side_effect=error) as boot:
                self.assertRaises(type(error), suites.run, "on", suite, BUILD)
            self.assertEqual(boot.call_count, boots)

    def test_agreement(self):
        pairs = ((0.5, 0.55), (0.5, 0.7), (0.5, 0.3), (0.5, -0.5), (0, 0), (0, 0.1))
        verdicts = ["agrees", "too large", "too small", "opposite", "agrees", "too large"]
        self.assertEqual([published.agreement(*pair) for pair in pairs], verdicts)

    def test_the_chart_puts_more_cycles_higher(self):
        picture = ElementTree.fromstring(chart.svg(data_for(chart.section())))
        curves = [each for each in picture if each.get("points", "").count(",") == len(chart.PAGES)]
        heights = {each.get("stroke"): each.get("points").split(",")[-1] for each in curves}
        stock, series = (float(heights[chart.LINES[setup][1]]) for setup in ("stock+on", "on"))
        self.assertEqual(len(curves), len(chart.LINES))
        self.assertTrue(chart.TOP < stock < series < chart.BOTTOM)


class DataFiles(unittest.TestCase):
    def test_the_events_are_in_the_test_cpu_s_order(self):
        numbers = re.findall(r"^\t(LAB_\w+),", (LAB / "cpu/src/abi.h").read_text(), re.M)
        numbers = numbers[numbers.index("LAB_INSTRUCTIONS") :]
        named = re.findall(r'COST\("(.*)", (\w+)', (LAB / "cpu/src/options.h").read_text())
        self.assertEqual(named, list(zip(model.EVENTS, numbers, strict=False))[1:])

    def test_a_machine_has_the_rest_of_the_one_that_it_is_like(self):
        plain, exits = (setups.machine(f"on+{name}") for name in ("vm", "vm-cr4-exits"))
        self.assertEqual((exits.cpu, exits.pti), ("nehalem", "auto"))
        self.assertIn("lab-tlb-pcids=4", exits.properties)
        self.assertEqual(exits.properties, plain.properties.replace("write=480", "write=3957"))

    def test_mistakes_are_named(self):
        for load, name, old, new, message in (
            (model.load, "machines", "INVLPG = {", "INVPLG = {", "unknown key 'INVPLG'"),
            (model.load, "machines", "IBPB = { cycles = 4537", "# ", "'IBPB' is missing"),
            (model.load, "machines", ', source = "Hansen" }', " }", "give its source, or say"),
            (model.load, "machines", "cycles = 200", 'cycles = "200"', "not a whole number"),
            (model.load, "machines", "cycles = 1,", "cycles = 2,", "must cost 1"),
            (model.load, "machines", 'like = "vm"', 'like = "kvm"', "like=kvm is not valid"),
            (model.load, "machines", '"nehalem"', '"z80"', "cpu=z80 is not valid"),
            (published.load, "published", "[689, 374]", "[689]", "as many setups"),
            (published.load, "published", "[689, 374]", '["689", 0]', "positive numbers"),
            (published.load, "published", "on+extra1", "on+extra", "extra is not valid"),
        ):
            with self.subTest(message), tempfile.TemporaryDirectory() as folder:
                path = Path(folder) / "file.toml"
                path.write_text((LAB / f"bench/{name}.toml").read_text().replace(old, new))
                self.assertRaisesRegex(LabError, message, load, path)
