"""Users' own tables, as spreadsheets save them."""

import unittest

from harness import Plan
from importing import SAMPLES, Imported, ImportTest
from objects import pods, pool

HEAD = "name;cpu;memory;price\n"
EXACT = ["--reservations=none"]


def only_price(text, *flags):
    return Imported(text, flags=flags).items[0]["spec"]["offerings"][0]["price"]


class Forms(ImportTest):
    def test_each_form_gives_the_same_machine(self):
        rows = {
            "plain": "name,cpu,memory,price\nbox,4,16,0.25\n",
            "semicolons and commas": HEAD + "box;4;16,0;0,25",
            "quoted commas": 'name,cpu,memory,price\r\nbox,4,16,"0,25"\r\n',
            "tabs, and an empty cell": "name\tnote\tcpu\tmemory\tprice\rbox\t\t4\t16\t.25\r",
            "titles": 'sep=;\n[Prices], "2026;;;\n;;;\n' + HEAD + "\nbox;4;16;0,25\n;;;\n",
            "order and case": "PRICE ($/hr),RAM_GB,vCPUs,Instance Type\n$0.25,16,4,box\n",
            "joined words": "machineType,cpu,memoryMiB,hourlyPrice\nbox,4,16384,2.5E-01\n",
            "units in cells": HEAD + "box;4000m;16 384 MiB;0,25 €/h\n",
            "by the month": "name;cpu;memory;Monthly cost\nbox;4;16Gi;182,50\n",
            "the hour outranks the month": "name,cpu,ram,monthly,hourly\nbox,4,16,99,0.25\n",
            "a total and a note": HEAD + "box;4;16;0,25\nTotal;4;16;0,25\nAsk Kim for more\n",
            "a mark": ("\ufeff" + HEAD + "box;4;16;0,25\n").encode(),
            "UTF-16": (HEAD + "box;4;16;0,25\n").encode("utf-16"),
            "Windows-1252": (HEAD + "box;4;16;0,25\xa0€\n").encode("cp1252"),
        }
        for form, text in rows.items():
            with self.subTest(form):
                got = Imported(text, flags=EXACT)
                self.assertEqual(list(got.types), ["box"])
                self.assert_holds(got.room("box"), {"cpu": "4", "memory": "16Gi", "pods": "110"})
                self.assertEqual(got.offerings("box"), {"default": 0.25})

    def test_a_doubtful_number_is_settled_or_refused(self):
        doubt = HEAD + "a;4;16;1.234\n"
        self.assert_refused([doubt], '0: line 2: column "price": "1.234" could be 1.234 or 1234')
        self.assertEqual(only_price(doubt, "--decimal=point"), 1.234)
        self.assertEqual(only_price(doubt, "--decimal=comma"), 1234)
        self.assertEqual(only_price(doubt + "b;2;8;0.5\n"), 1.234)
        self.assertEqual(only_price(HEAD + "a;4;16;1,234\nb;2;7,5;1\n"), 1.234)
        self.assertEqual(only_price(HEAD + "a;4;16;1.234,5\n"), 1234.5)
        self.assert_refused([doubt + "b;2;8;0,5\n"], "--decimal")
        self.assertIn("taken as a decimal point", Imported(doubt.replace(";", ",")).said)
        self.assert_refused(["name;cpu;memory;monthly\na;4;7,5;1.234/hr\n"], "--decimal")
        grouped = Imported("name;cpu;memory (MiB);price\na;4;16.384;0,5\n", flags=EXACT)
        self.assertEqual(grouped.room("a")["memory"], "16Gi")

    def test_faults_name_the_line_and_the_fix(self):
        rows = [
            ("a;4;16;ask", 'line 2: column "price": "ask" is not a number'),
            ("a;4;16;-1", "not a number of 0 or more"),
            ("a;4;16;1,2,3", "not a number"),
            ("a;4;16;20000", "too large"),
            ("a;4;16;$0.03/vCPU/hr", "a unit that does not suit"),
            ("a;4;4 GiB per core;1", "a unit that does not suit"),
            ("a;4;16;0.25/hr (annual)", "not a number"),
            ("a;4;16384;1", "could be MiB or GiB"),
            ("a;4;;1", "needs a memory"),
            ("a;4;16;1;5", "it has 5 cells, and the header 4"),
            ("big box;4;16;1", "cannot be the value of a node's label"),
            (";4;16;1", "the row needs a name"),
            ('a;4;16;1\n"b;4;16;1', "line 3: a quote is never closed"),
            ("a;4;16;1\n\na;4;16;2", 'line 4: column "price": 0: line 2 gives another price'),
            ("a;4;16;1\na;8;16;1", "another size"),
            ("a;4;16;$1\nb;4;16;1 €", "in EUR, and earlier ones are in USD"),
            ("a_b;4;16;1\na-b;4;16;1", "would both be the object a-b"),
            ("", "no rows follow"),
        ]
        for text, cause in rows:
            with self.subTest(cause):
                self.assert_refused([HEAD + text], cause)
        self.assert_refused(["name,cpu,vcpus\na,1,1\n"], '"vcpus" means the same')
        self.assert_refused(["name,cpu,memory,currency,price\na,4,16,USD,1 €\n"], "is in EUR")
        self.assert_refused(["a,b\n1,2\n"], "a header such as name,cpu,memory,price")
        self.assert_refused([b"PK\3\4"], "save the sheet as CSV")

    def test_a_heading_whose_unit_gives_it_another_meaning_is_not_read(self):
        for heading in ("GPU (GB)", "GPU $/hr", "Spot %", "Spot per hour (annual)"):
            with self.subTest(heading):
                got = Imported(f"name,cpu,memory,price,{heading}\na,4,16,1,24\n")
                self.assertIn(f'not read: "{heading}"', got.said)
                self.assertNotIn("nvidia.com/gpu", got.room("a"))
                self.assertEqual(got.offerings("a", "spot"), {})

    def test_what_is_left_out_is_told_as_text(self):
        got = Imported("name,cpu,memory,price,own\x1ber\na,4,16,1,x\nb,4,16,n/a,x\n")
        self.assertIn("these columns are not read", got.said)
        self.assertNotIn("\x1b", got.said)
        self.assertIn("b: skipped: no file gives it a price", got.said)
        self.assertIn("give --zone", got.said)


class Meaning(ImportTest):
    def test_rows_add_offerings(self):
        got = Imported(
            "name,cpu,memory,zone,capacity type,price,interruption rate,arch,labels\n"
            "a,4,16,x,On Demand,1,,aarch64,example.com/disk=ssd\n"
            "a,,,y,on-demand,2,,,\n"
            "a,,,x y,SPOT,0.5,7%,,\n"
        )
        self.assertEqual(got.offerings("a"), {"x": 1, "y": 2})
        self.assertEqual(got.offerings("a", "spot", "interruptionRate"), {"x": 0.07, "y": 0.07})
        wanted = {"kubernetes.io/arch": "arm64", "example.com/disk": "ssd"}
        self.assert_holds(got.labels("a"), wanted)

    def test_zones_of_the_flag_take_their_regions_price(self):
        text = "name,cpu,memory,region,price\na,4,16,north,1\na,4,16,south,2\n"
        self.assertEqual(Imported(text, flags=["--zone=south-1"]).offerings("a"), {"south-1": 2})
        self.assertEqual(Imported(text, flags=["--region=north"]).offerings("a"), {"north": 1})

    def test_sizes_are_estimates_unless_the_table_says_what_is_allocatable(self):
        head = "name,cpu,memory,allocatable cpu,allocatable memory,pods,price\n"
        got = Imported(head + "a,2,8,,,29,1\nb,2,8,1.5,7,29,1\n", flags=["--reservations=eks"])
        self.assert_holds(got.room("a"), {"cpu": "1930m", "memory": "6903Mi"})
        self.assert_holds(got.room("b"), {"cpu": "1500m", "memory": "7Gi"})
        self.assertEqual([i["spec"].get("sizeEstimate") for i in got.items], ["eks", None])

    def test_a_memory_price_is_for_the_unit_that_it_names(self):
        for heading, rate in (("per MiB", "0.0001"), ("", "0.1024/GiB"), ("(GB)", "0.1024")):
            with self.subTest(heading):
                head = f"name,family,cpu,memory,cpu price,memory price {heading}\n"
                text = head + f"a,f,2 cores,8,,\n,f,,,0.5/core,{rate}\n"
                self.assertAlmostEqual(only_price(text), 2 * 0.5 + 8192 * 0.0001)

    def test_windows_is_skipped_under_its_full_name(self):
        text = "name,cpu,memory,os,price\na,2,8,Microsoft Windows,2\nb,2,8,Linux,1\n"
        self.assertEqual(list(Imported(text).types), ["b"])

    def test_a_discount_finds_the_family(self):
        text = "name,family,cpu,memory,price\na,old,2,8,1\nb,new,2,8,1\n"
        got = Imported(text, flags=["--discount=old=30"])
        self.assertEqual([got.offerings(name)["default"] for name in "ab"], [0.7, 1])

    def test_a_plan_takes_the_result(self):
        plan = Plan([*Imported(SAMPLES / "servers.csv").items, pool(), *pods("p", 2, 15)])
        self.assertEqual((plan.launched(), plan.cost), (["large"], 0.88))


if __name__ == "__main__":
    unittest.main()
