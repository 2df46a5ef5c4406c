"""Reading a report as a reader would, and data whose labels look like markup."""

import base64
import re
from xml.etree import ElementTree

import lxml.html
import numpy as np
import pandas as pd

LEVELS = ["база", "<script>alert(1)</script>", "$x^$ & 50% _a_ *b* | c", r"=1+2 \end{table}"]
OUTCOME, PREDICTOR = "чек <b>$_$</b>", "=цена $^$"
FORMULA = f"`{OUTCOME}` ~ `{PREDICTOR}` * g"


def marked_up():
    random = np.random.default_rng(1)
    x, group = random.normal(size=80), np.arange(80) % 4
    columns = {
        OUTCOME: x * group + random.normal(size=80),
        PREDICTOR: x,
        "g": pd.Categorical.from_codes(group, LEVELS),
    }
    return pd.DataFrame(columns, index=[f"<i>$^{at}^$</i>" for at in range(80)])


def words(element):
    return " ".join(element.text_content().split()).replace("−", "-")


def svg_words(content):
    texts = ElementTree.fromstring(content).iter("{http://www.w3.org/2000/svg}text")
    return " ".join("".join(text.itertext()) for text in texts)


class Page:
    def __init__(self, html):
        self.root = lxml.html.fromstring(html) if isinstance(html, str) else html
        self.text = words(self.root)

    def section(self, name):
        sections = self.root.xpath("//section")
        (found,) = (each for each in sections if each.find("h2").text.strip() == name)
        return Page(found)

    def all(self, path):
        return list(map(words, self.root.xpath(f".//{path}")))

    @property
    def checks(self):
        """By name, the status and then the words."""
        items = self.root.xpath(".//ul[@class='checks']/li")
        return {words(li[1]): (words(li[0]), words(li[2])) for li in items}

    @property
    def statuses(self):
        return {name: status for name, (status, _) in self.checks.items()}

    @property
    def facts(self):
        return {words(pair[0]): words(pair[1]) for pair in self.root.xpath(".//dl/div")}

    @property
    def tables(self):
        return [[list(map(words, row)) for row in t.iter("tr")] for t in self.root.iter("table")]

    @property
    def pictures(self):
        """By caption, the words in it."""
        return {
            image.get("alt"): svg_words(base64.b64decode(image.get("src").partition(",")[2]))
            for image in self.root.iter("img")
        }

    @property
    def script(self):
        return self.root.get_element_by_id("script").text

    def gaps(self):
        return re.findall(r"[^.]*: not available\.[^.]*", self.text.partition("Show the script")[0])
