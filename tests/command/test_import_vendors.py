"""Vendors' files. Sizes are worked by hand from each cloud's documented reservations."""

import gzip
import json
import unittest

from harness import Plan
from importing import SAMPLES, Imported, ImportTest, sample
from objects import TYPE, need, node, pod, pool

TYPES, ZONES, PRICES, SPOT, ADVISOR = AWS = [
    SAMPLES / f"aws/{name}.json" for name in ("types", "offerings", "prices", "spot", "advisor")
]
SKUS, RETAIL = SAMPLES / "azure/skus.json", SAMPLES / "azure/prices.json"
MACHINES, RATES = SAMPLES / "google/machine-types.json", SAMPLES / "google/prices.csv"
A, B = "us-east-1a", "us-east-1b"
D4 = "Standard_D4s_v5"


def product(price, family="Compute Instance", **attributes):
    made = json.loads(sample("aws/prices.json")["PriceList"][0])
    made["product"]["productFamily"] = family
    made["product"]["attributes"] |= attributes
    dimension = {"unit": "Hrs", "pricePerUnit": {"USD": str(price)}}
    made["terms"] = {"OnDemand": {"t": {"priceDimensions": {"d": dimension}}}}
    return made


def price_list(*products, **more):
    return {"PriceList": [json.dumps(p) for p in products], **more}


class Aws(ImportTest):
    def test_sizes_and_labels(self):
        got = Imported(*AWS)
        self.assert_holds(got.room("m5.large"), {"cpu": "1930m", "memory": "6903Mi", "pods": "29"})
        self.assert_holds(got.room("m6g.xlarge"), {"memory": "14103Mi", "pods": "58"})
        self.assert_holds(got.room("c5.4xlarge"), {"cpu": "15890m", "memory": "27381Mi"})
        self.assertEqual(got.room("g4dn.xlarge")["nvidia.com/gpu"], "1")
        self.assertEqual(got.labels("m6g.xlarge")["kubernetes.io/arch"], "arm64")
        wanted = {"category": "g", "generation": "4", "family": "g4dn", "size": "xlarge"}
        wanted |= {"gpu-name": "t4", "gpu-memory": "16384", "local-nvme": "125"}
        wanted = {f"karpenter.k8s.aws/instance-{key}": value for key, value in wanted.items()}
        self.assert_holds(got.labels("g4dn.xlarge"), wanted)

    def test_only_the_default_network_card_holds_pods(self):
        types = sample("aws/types.json")
        cards = [{"NetworkCardIndex": i, "MaximumNetworkInterfaces": 15} for i in range(4)]
        network = {"MaximumNetworkInterfaces": 60, "Ipv4AddressesPerInterface": 50}
        types["InstanceTypes"][2]["NetworkInfo"] = network | {"NetworkCards": cards}
        self.assertEqual(Imported(types, ZONES, PRICES).room("c5.4xlarge")["pods"], "737")

    def test_the_order_and_packing_of_files_do_not_matter(self):
        wanted = Imported(*AWS).items
        texts = [path.read_text() for path in AWS]
        self.assertEqual(Imported(*reversed(AWS)).items, wanted)
        self.assertEqual(Imported(gzip.compress("".join(texts).encode())).items, wanted)
        self.assertEqual(Imported(*(text.encode("utf-16") for text in texts)).items, wanted)
        self.assertEqual(
            Imported(sample("aws/types.json")["InstanceTypes"], *AWS[1:]).items, wanted
        )

    def test_spot_is_the_latest_price_or_else_the_advisors_estimate(self):
        got = Imported(*AWS)
        self.assertEqual(got.offerings("m5.large", "spot"), {A: 0.036, B: 0.041})
        self.assertEqual(got.offerings("c5.4xlarge", "spot"), {A: 0.27})
        self.assertEqual(got.offerings("m6g.xlarge", "spot"), {A: 0.077, B: 0.077})
        self.assertEqual(got.offerings("m6g.xlarge", "spot", "estimated"), {A: True, B: True})
        rates = [got.offerings(name, "spot", "interruptionRate").get(A) for name in got.types]
        self.assertEqual(rates, [1, None, 0.1, 0.05])

    def test_spot_can_be_dearer(self):
        advisor = sample("aws/advisor.json")
        advisor["spot_advisor"]["us-east-1"]["Linux"]["m5.large"]["s"] = -25
        got = Imported(TYPES, ZONES, PRICES, advisor)
        self.assertEqual(got.offerings("m5.large", "spot")[A], 0.12)

    def test_only_the_plain_linux_price_counts(self):
        rows = [
            ({"operatingSystem": "RHEL"}, "another system"),
            ({"preInstalledSw": "SQL Web"}, "includes software"),
            ({"tenancy": "Dedicated"}, "dedicated hardware"),
            ({"capacitystatus": "UnusedCapacityReservation"}, "capacity reservation"),
            ({"marketoption": "CapacityBlock"}, "capacity block"),
            ({"family": "Dedicated Host"}, "no instance"),
        ]
        got = Imported(
            TYPES, ZONES, price_list(product(0.096), *(product(9, **a) for a, _ in rows))
        )
        self.assertEqual(got.offerings("m5.large"), {A: 0.096, B: 0.096})
        for _, reason in rows:
            self.assertIn(reason, got.said)
        self.assertIn("c5.4xlarge and 2 more: skipped: no file gives it a price", got.said)

    def test_the_offer_file(self):
        linux, windows = product(0.096), product(0.188, operatingSystem="Windows")
        terms = {"L": linux["terms"]["OnDemand"], "W": windows["terms"]["OnDemand"]}
        offer = {"formatVersion": "v1.0", "offerCode": "AmazonEC2"}
        offer["products"] = {"L": linux["product"], "W": windows["product"]}
        offer["terms"] = {"OnDemand": terms, "Reserved": {"L": product(5)["terms"]["OnDemand"]}}
        self.assertEqual(Imported(TYPES, ZONES, offer).offerings("m5.large"), {A: 0.096, B: 0.096})

    def test_a_local_zone_has_its_own_price(self):
        boston = "us-east-1-bos-1a"
        place = {
            "InstanceType": "m5.large",
            "LocationType": "availability-zone",
            "Location": boston,
        }
        got = Imported(*AWS, [place])
        self.assertIn(f"m5.large in {boston}: skipped", got.said)
        got = Imported(*AWS, [place], price_list(product(0.12, regionCode="us-east-1-bos-1")))
        self.assertEqual(got.offerings("m5.large"), {boston: 0.12, A: 0.096, B: 0.096})

    def test_zones_are_never_guessed(self):
        regional = [{"InstanceType": "m5.large", "LocationType": "region", "Location": "us-east-1"}]
        self.assert_refused([TYPES, regional, PRICES], "--location-type availability-zone")
        got = Imported(TYPES, PRICES, flags=["--zone", "us-east-1f"])
        self.assertEqual(got.offerings("m5.large"), {"us-east-1f": 0.096})
        self.assertEqual(Imported(*AWS, flags=["--zone", B]).offerings("m5.large"), {B: 0.096})

    def test_a_users_price_and_discounts(self):
        got = Imported("name,price\nM5.large,0.08\n", *AWS, flags=["--discount", "m5=25%"])
        self.assertEqual(got.offerings("m5.large")[A], 0.06)
        self.assertEqual(got.offerings("m5.large", "spot")[A], 0.036)
        self.assertEqual(got.offerings("c5.4xlarge")[A], 0.68)

    def test_faults_are_placed(self):
        types = sample("aws/types.json")
        del types["InstanceTypes"][0]["MemoryInfo"]
        rows = [
            ([types], "0: line 3: instance type m5.large: MemoryInfo is missing"),
            ([ZONES, TYPES.read_text()[:600]], "1: line 3: the JSON ends early"),
            ([price_list(product("free"))], "pricePerUnit.USD: expected a number"),
            ([{"Reservations": []}], "no JSON that can be imported"),
            ([{"apiVersion": "v1", "kind": "Node"}], "give it to stowage plan -f"),
            ([""], "0: it is empty"),
            ([PRICES], "no file gives a machine's size"),
            ([TYPES, ZONES], "no file gives a usable price"),
        ]
        for files, cause in rows:
            with self.subTest(cause):
                self.assert_refused(files, cause)


def retail(*changes, **page):
    first = sample("azure/prices.json")["Items"][0]
    return {"Items": [first | change for change in changes], "NextPageLink": None} | page


class Azure(ImportTest):
    def test_sizes_labels_and_zones(self):
        got = Imported(SKUS, RETAIL)
        # 16384Mi less 7.5% is 15155. AKS keeps 100Mi, and a quarter or 50Mi and 20Mi a pod.
        self.assert_holds(got.room(D4), {"cpu": "3860m", "memory": "10959Mi", "pods": "250"})
        few = Imported(SKUS, RETAIL, flags=["--max-pods=30"])
        self.assert_holds(few.room(D4), {"memory": "14405Mi", "pods": "30"})
        self.assertEqual(got.types[D4]["metadata"]["name"], "standard-d4s-v5")
        self.assertEqual(got.offerings(D4, "spot"), {f"eastus-{n}": 0.04 for n in (1, 2, 3)})
        self.assertEqual(got.labels("Standard_D2ps_v5")["kubernetes.io/arch"], "arm64")
        self.assertEqual(got.offerings("Standard_NC4as_T4_v3"), {"eastus-1": 0.526})
        wanted = {"family": "N", "series": "NCas_v3", "version": "3", "gpu-name": "T4"}
        wanted = {f"karpenter.azure.com/sku-{key}": value for key, value in wanted.items()}
        self.assert_holds(got.labels("Standard_NC4as_T4_v3"), wanted)

    def test_restricted_constrained_and_zoneless_sizes(self):
        skus = sample("azure/skus.json")
        skus[0]["capabilities"].append({"name": "vCPUsAvailable", "value": "2"})
        skus[0]["locationInfo"] = [{"location": "EastUS", "zones": []}]
        skus[1]["restrictions"] = [{"type": "Location", "values": ["eastus"]}]
        skus.append({"resourceType": "disks", "name": "Premium_LRS", "locations": ["eastus"]})
        got = Imported({"value": skus}, RETAIL)
        self.assertEqual((got.room(D4)["cpu"], got.offerings(D4)), ("1900m", {"0": 0.192}))
        self.assertIn("Standard_D2ps_v5: skipped: it is restricted", got.said)
        self.assertIn("Premium_LRS: skipped", got.said)

    def test_regions_without_zones_are_told_apart(self):
        sku = sample("azure/skus.json")[0]
        skus = [sku | {"locationInfo": [{"location": place}]} for place in ("eastus", "westus")]
        files = [skus, retail({}, {"armRegionName": "westus", "retailPrice": 0.3})]
        self.assert_refused(files, "the files cover 2 regions")
        self.assertEqual(Imported(*files, flags=["--region=westus"]).offerings(D4), {"0": 0.3})
        both = Imported(*files, flags=["--region=eastus", "--region=westus"])
        self.assertEqual(len(both.types[D4]["spec"]["offerings"]), 1)
        self.assertIn("give one --region", both.said)

    def test_only_the_current_linux_price_counts(self):
        others = [
            {"productName": "Virtual Machines Dsv5 Series Windows"},
            {"productName": "Dsv5 Series Cloud Services"},
            {"skuName": "Standard_D4s_v5 Low Priority"},
            {"type": "DevTestConsumption"},
            {"type": "Reservation", "retailPrice": 25000},
            {"effectiveStartDate": "2021-01-01T00:00:00Z"},
            {"effectiveStartDate": "2999-01-01T00:00:00Z"},
            {"isPrimaryMeterRegion": False},
            {"armRegionName": "westeurope"},
        ]
        got = Imported(SKUS, retail({}, *({"retailPrice": 9} | other for other in others)))
        self.assertEqual(set(got.offerings(D4).values()), {0.192})
        self.assertEqual(got.offerings(D4, "spot"), {})

    def test_pages_and_currencies(self):
        first = retail({}, NextPageLink="next")
        self.assertIn("1: more pages follow", Imported(SKUS, first).said)
        self.assertNotIn("more pages", Imported(SKUS, [first, retail()]).said)
        euros = retail({"currencyCode": "EUR"})
        self.assertIn("prices are in EUR", Imported(SKUS, euros).said)
        self.assert_refused([SKUS, first, euros], "in EUR, and earlier ones are in USD")

    def test_a_plan_knows_nodes_by_azures_name(self):
        full = node("n", 4, zone="eastus-1", labels={TYPE: D4}, unschedulable=True)
        items = [*Imported(SKUS, RETAIL).items, full, pod("p", 3)]
        plan = Plan([*items, pool(requirements=[need(TYPE, "In", D4)])], refereed=False)
        self.assertEqual((plan.launched(), plan.summary["costBefore"]), ([D4], 0.192))
        self.assertEqual(plan.data["warnings"], [])


class Google(ImportTest):
    def test_sizes_labels_and_rates(self):
        got = Imported(MACHINES, RATES)
        # 15155Mi, less 1024 + 819.2 + 819.2 and 100. Of 94Gi of disk, less 41Gi and a tenth.
        wanted = {"cpu": "3920m", "memory": "12392Mi", "ephemeral-storage": "44646Mi"}
        self.assert_holds(got.room("n2-standard-4"), wanted)
        self.assertEqual(got.room("e2-medium")["cpu"], "940m")
        zones = ("us-central1-a", "us-central1-b")
        self.assertEqual(got.offerings("n2-standard-4"), dict.fromkeys(zones, 0.1936))
        self.assertEqual(got.offerings("g2-standard-4"), {zones[0]: 0.7064})
        self.assertEqual(
            got.labels("g2-standard-4")["cloud.google.com/gke-accelerator"], "nvidia-l4"
        )
        spot = got.offerings("n2-standard-4", "spot", "labels")[zones[0]]
        self.assertEqual(spot["cloud.google.com/gke-spot"], "true")

    def test_rates_do_not_price_shared_cores_or_unpriced_gpus(self):
        rates = "family,cpu price,memory price\ne2,0.02,0.003\ng2,0.02,0.003\nn2,0.02,0.003\n"
        self.assertEqual(list(Imported(MACHINES, rates).types), ["n2-standard-4"])

    def test_several_regions_need_a_choice(self):
        abroad = [sample("google/machine-types.json")[1] | {"zone": "europe-west4-a"}]
        files = [MACHINES, abroad, "name,price\nn2-standard-4,0.2\n"]
        self.assert_refused(files, "2 regions", "--region")
        got = Imported(*files, flags=["--region=europe-west4"])
        self.assertEqual(got.offerings("n2-standard-4"), {"europe-west4-a": 0.2})


if __name__ == "__main__":
    unittest.main()
