"""Our LaTeX says what is true, compiles, and stays within the page."""

import os
import platform
import re
import shutil
import subprocess
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from helpers import DATA
from markupsafe import Markup
from synthetic import SETTINGS, synthetic

from topicrates.analysis import Results
from topicrates.analysis.comparisons import Comparison, Panel
from topicrates.analysis.figures.vocabulary import WORDS
from topicrates.analysis.paper.cells import measures
from topicrates.analysis.paper.layout import Bold, latex_table
from topicrates.analysis.paper.mathematics import KINDS, formula_width
from topicrates.analysis.paper.text import SIGNS, TEMPLATES, WIDTHS, Title, _environment, latex_text
from topicrates.cli.main import main
from topicrates.estimators.registry import ESTIMATORS
from topicrates.experiments import run_study, write_paper
from topicrates.experiments.describe import summary_of
from topicrates.experiments.errors import InputError
from topicrates.experiments.metrics.registry import METRICS
from topicrates.experiments.provenance.r_packages import has_r, package_version
from topicrates.simulate import Model

AWKWARD = "α Ξ̂ ⱼ 50% & #1 $x_{a}^b~ \\input{x} [*] <<a--b>> é 中 Ж 🙂 " + "W" * 40
PREAMBLE = r"\documentclass[12pt,a4paper]{article}\usepackage[margin=1in]{geometry}"
TWO_COLUMNS = r"\documentclass[twocolumn]{article}"
HOSTS = pytest.mark.parametrize("host", [PREAMBLE, TWO_COLUMNS], ids=["one column", "two columns"])
TROUBLE = re.compile(r"^(?:!|Overfull|Missing character|.*(?:undefined|too large|multiply defined)).*", re.M)


def compile_latex(folder, passes=("pdflatex",)):
    """The faults in the last log of main.tex."""
    if not shutil.which("pdflatex") and not os.environ.get("CI"):
        pytest.skip("pdflatex is not installed")
    for program in passes:
        options = ["-interaction=nonstopmode", "-halt-on-error"] * (program == "pdflatex")
        done = subprocess.run([program, *options, "main"], cwd=folder, capture_output=True, check=False)
        assert done.returncode == 0, done.stdout.decode(errors="replace")[-2000:]
    return TROUBLE.findall((folder / "main.log").read_text("latin-1"))


def compile_paper(folder):
    return compile_latex(folder, ["pdflatex", "bibtex", "pdflatex", "pdflatex"])


def in_document(folder, body, preamble=PREAMBLE):
    packages = (TEMPLATES / "packages.tex").read_text() + r"\usepackage{longtable}"
    (folder / "main.tex").write_text(f"{preamble}\n{packages}\\begin{{document}}\n{body}\n\\end{{document}}")
    return folder


def test_the_check_sees_an_overfull_box(tmp_path):
    assert "Overfull" in compile_latex(in_document(tmp_path, r"\noindent\rule{6.4in}{1pt}"))[0]


def test_text_stays_text():
    assert latex_text("\\input{x}\n% a--b") == r"{\textbackslash}input{\{}x{\}} {\%} a-{}-b"
    assert latex_text("αⱼ 中") == r"{\ensuremath{\alpha}}\textsubscript{j} {[}U+4E2D{]}"


def test_every_character_compiles_and_is_no_wider_than_we_think(tmp_path):
    signs = [*SIGNS, *WIDTHS, *map(chr, [*range(0x250), *range(0x300, 0x420), *range(0x2000, 0x2190)])]
    # One table for each estimate of width, since a column is as wide as its widest entry.
    groups = pd.Series(signs).groupby([WIDTHS.get(sign, 0) for sign in signs])
    tables = [pd.DataFrame({"": [kind(s * 7) for s in own]}) for _, own in groups for kind in (str, Bold)]
    assert compile_latex(in_document(tmp_path, "\n".join(map(latex_table, tables)))) == []


def test_only_a_titles_plain_mathematics_is_typeset():
    assert r"$\sqrt{h_j} \leq  {\beta}$" in latex_text(Title(r"as $\sqrt{h_j} ≤ β$"))
    assert r"$\frac12 \|x\|$" in latex_text(Title(r"$\tfrac12 \lVert x\rVert$")).replace("| x", "|x")
    for text in ["$x$", *map(Title, [r"$\input{x}$", "$5 or $10", "$a%b$", "$a^^41$", r"${\hat x^2}^3$"])]:
        assert "$" not in latex_text(text).replace(r"\$", "")


def test_any_formula_that_passes_compiles_and_fits(tmp_path, rng):
    tokens = [*KINDS, *"{}^_x" * 20, *[r"\hat", r"\frac", r"\sqrt"] * 5]
    drawn = (" ".join(rng.choice(tokens, rng.integers(1, 7))) for _ in range(2500))
    formulas = [text for text in [*drawn, *(f"{token} x" * 3 for token in KINDS)] if formula_width(text)]
    assert len(formulas) > 300
    formulas.sort(key=formula_width)
    runs = np.array_split(formulas, 40)  # each of nearly equal widths
    tables = [
        latex_table(pd.DataFrame({"": [Title(f"${text}$") for text in run]}, dtype=object)) for run in runs
    ]
    assert compile_latex(in_document(tmp_path, "\n".join(tables))) == []


def test_tables_of_any_shape_fit_the_page_and_lose_nothing(tmp_path, rng):
    numbers = pd.DataFrame(rng.random((70, 25))).map("{:.6f} (0.001)".format).add_prefix("an-estimator-")
    words = pd.DataFrame({f"{AWKWARD} {k}": [AWKWARD, "", "word " * 60] for k in range(7)})
    tables = [latex_table(numbers, 1, AWKWARD), latex_table(words, 4), latex_table(words.iloc[:0])]
    tables.append(latex_table(pd.DataFrame(1, [0], list("KNMWfp"))))
    assert compile_latex(in_document(tmp_path, "\n".join(tables))) == []
    assert [entry for entry in numbers.to_numpy().ravel() if entry not in tables[0]] == []


@HOSTS
def test_floats_of_any_shape_and_number_fit_the_page_and_lose_nothing(tmp_path, rng, host):
    numbers = pd.DataFrame(rng.random((90, 9))).map("{:.6f} (0.001)".format).add_prefix("an-estimator-")
    words = pd.DataFrame({f"{AWKWARD} {k}": [AWKWARD, "", "word " * 60] for k in range(7)})
    tables = [latex_table(numbers, 1, AWKWARD * 9, "long"), latex_table(words, 4, "Words.", "wide")]
    tables += [latex_table(numbers.iloc[:25, :4], 1, "One of many.", f"t{k}") for k in range(60)]
    assert compile_latex(in_document(tmp_path, "\n".join(tables), host), ["pdflatex"]) == []
    assert [entry for entry in numbers.to_numpy().ravel() if entry not in tables[0]] == []
    assert re.search(r"newlabel\{wide\}\{\{(\d+)", (tmp_path / "main.aux").read_text())[1] == "2"
    assert latex_table(numbers.iloc[:4], 1, "Short.", "short").count("simulationfloat") == 1


def test_a_host_keeps_its_font_and_gets_no_bitmaps(tmp_path):
    for font, family in [("", "lmr"), (r"\renewcommand{\rmdefault}{lmss}", "lmss")]:
        compile_latex(in_document(tmp_path, r"\typeout{family: \rmdefault}$x$", TWO_COLUMNS + font))
        assert f"family: {family}" in (tmp_path / "main.log").read_text("latin-1")


def entries_of(runs, **panel):
    results = Results("test", "", "", runs.assign(chose_k=0), SETTINGS, ["beta"], ["l1"])
    return measures(results, [Comparison(name="c", panels=[Panel(**panel)])])[0].entries


def bold_in(row):
    return [label for label, entry in row.items() if isinstance(entry, Bold)]


def test_the_best_is_bold_unless_it_failed_or_sees_the_truth():
    levels = {"a": "2", "b": "1", "oracle-weights": "0.5"}
    runs = pd.concat(
        [synthetic(v, noise=0.01, estimator=name) for name, v in levels.items()], ignore_index=True
    )
    runs.loc[runs.query("estimator == 'b' and cell == 1").index[0], ["status", "l1"]] = "error: no", np.nan
    entries = entries_of(runs)
    assert [bold_in(entries.loc[cell]) for cell in (0, 1)] == [["b"], ["a"]]
    assert [entries.loc[cell, "b"][-1] for cell in (0, 1)] == [")", "†"]
    own = runs.query("estimator == 'a' and cell == 0")["l1"]
    shown = [float(number) for number in re.findall(r"[\d.]+", entries.loc[0, "a"])]
    assert shown == pytest.approx([own.mean(), own.std() / np.sqrt(len(own))], abs=6e-4)
    assert bold_in(entries_of(runs.query("cell > 0 or estimator != 'b'")).loc[0]) == []  # it has no rival
    assert bold_in(entries_of(runs, best="highest").loc[0]) == ["a"]
    assert bold_in(entries_of(runs, best="1.9").loc[0]) == ["a"]


def test_a_star_marks_a_tie_and_scatter_does_not_earn_one():
    first = synthetic("1", noise=0, replicates=6)
    wobble = np.where(first["replicate"] % 2, 0.05, -0.05)
    values = {"best": 1 + wobble, "alike": 1.01 - wobble, "worse": 2 + wobble}
    values["erratic"] = 1 + 9 * (first["replicate"] < 1)  # its paired t statistic is only 1
    row = entries_of(pd.concat(first.assign(estimator=name, l1=l1) for name, l1 in values.items())).loc[0]
    assert (bold_in(row), [name for name, entry in row.items() if entry.endswith("*")]) == (
        ["best"],
        ["alike"],
    )


def test_symbols_and_roots_are_set_in_titles_alone():
    assert latex_text(Title("K, Kn or √(p/N)")) == r"\textit{K}, Kn or \penalty500{}$\sqrt{p/N}$"
    assert latex_text("K") == "K"
    assert latex_text(Title("a ($x$). b")) == "a ($x$). b"  # no line starts with the full stop


def broken(counts, n_topics, rng, note):
    raise ValueError(note)


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    study = {
        "name": "ma étude_1",
        "title": AWKWARD,
        "description": AWKWARD,
        "seed": 77,
        "replicates": 3,
        "estimators": [
            {"name": "topic-score", "label": AWKWARD, "vertex_hunter": "spa"},
            "spoc",
            {"name": broken, "label": "β_1", "note": AWKWARD * 9},
        ],
        "metrics": ["l1", "w_mean", "l1_predicted"],
        "descriptions": {"β_1": AWKWARD, "w_mean": AWKWARD},
        "style": {"labels": {"spoc": r"SPOC, $\hat{A}_2$"}},
        "model": {"n_words": 60, "n_docs": [200, 400], "cell_name": AWKWARD, "alpha": [[0.2, 0.5, 0.5]]},
        "claims": [{"name": "rate_α.1", "title": AWKWARD, "against": "n", "slope": -0.5}],
        "comparisons": [{"name": "all", "title": AWKWARD, "panels": [{"title": "a & b"}, {"against": "n"}]}],
    }
    return run_study(study, tmp_path_factory.mktemp("stored"), jobs=1).folder


@pytest.fixture
def folder(stored, tmp_path):
    return shutil.copytree(stored, tmp_path / "results")


def test_the_paper_compiles_with_awkward_labels(folder):
    result = CliRunner().invoke(main, ["report", str(folder), "--paper"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    section = " ".join((folder / "paper/section.tex").read_text().split())
    facts = [
        "The seed is 77.",
        "makes 18 fits. Of these, 6 failed.",
        "$n$ is 200 or 400;",
        "{\\textquotedbl}spa",
    ]
    assert [fact for fact in facts if fact not in section] == []
    assert r"$\hat{A}_2$" in (folder / "paper/table-means.tex").read_text()
    compared = (folder / "paper/table-comparison-all.tex").read_text()
    assert ("failed" in compared, "time ratio" in compared) == (True, False)
    sources = re.findall(r"@\w+\{([a-z]+)", (folder / "paper/references.bib").read_text())
    assert sources == ["ke", "ke", "klopp", "morris"]
    assert compile_paper(folder / "paper") == []


@HOSTS
def test_the_section_and_the_tables_go_into_another_document(folder, host):
    write_paper(folder)
    body = r"\def\simulationfolder{results/paper}\input{results/paper/section}\onecolumn"
    body += "".join(rf"\input{{results/{path.name}}}" for path in sorted(folder.glob("*.tex")))
    body += r"\raggedright\bibliographystyle{plainnat}\bibliography{results/paper/references}"
    assert compile_paper(in_document(folder.parent, body, host)) == []


def frequencies(counts, n_topics, rng, power):
    return rng.dirichlet(np.asarray(counts.sum(axis=0)).ravel() ** power + 1, n_topics)


def prose(folder, name="section"):
    """The text of one of the paper's files, less its commands and braces."""
    latex = (folder / f"paper/{name}.tex").read_text()
    return " ".join(re.sub(r"\\(?:textit|emph|penalty500|allowbreak)|[{}]", "", latex).split())


def test_the_section_tells_a_referee_what_was_done_and_found(tmp_path):
    study = {
        "replicates": 3,
        "estimators": [
            "topic-score",
            {"name": frequencies, "label": "mine", "power": [1, 2], "where": "n > 200"},
            "spoc",
        ],
        "model": {"n_words": 60, "n_docs": [200, 400, 800], "doc_length": [30, 60], "frequencies": "zipf"},
        "claims": [{"name": "inner", "slope": 0.5}],
        "comparisons": [
            {"name": "private", "exponents": ["n"], "panels": [{"title": "$N = 30$", "where": "N == 30"}, {}]}
        ],
    }
    study["model"] |= {"zipf_exponent": 0.7}
    run_study(study, tmp_path, jobs=1)
    described = study | {"descriptions": {"mine": r"It uses $\tau$ and \input{x}"}}
    report = run_study(described, tmp_path, jobs=1)
    assert report.n_computed == 0
    write_paper(tmp_path)
    section, compared = prose(tmp_path), prose(tmp_path, "table-comparison-private")
    assert "inner" not in report.figures()["inner"].axes[0].get_title("left")
    best = report.tables()["private"].query("panel == '2'").sort_values("mean").iloc[0]
    facts = [
        r"mine(power=1) and mine(power=2). It uses $\tau$ and \textbackslashinput",
        "in each topic is 2, and their total probability in that topic is 0.1.",
        "Each is run in 4 of the 6 cells.",
        "where $a$ is 0.7.",
        "2 designs, each with its own intercept; within a design, the cells differ in n.",
        f"4 cells of panel (b), {latex_text(WORDS['l1'])} averages {best['mean']:.3f}".translate(
            {123: "", 125: ""}
        ),
    ]
    assert [fact for fact in facts if fact not in section] == []
    assert [
        word for word in ["violated", "estimators: private", platform.release(), " in R"] if word in section
    ] == []
    assert "against p/(Nn), for Topic-SCORE, over values of n" in prose(tmp_path, "table-verdicts")
    assert [fact for fact in ["(a) $N = 30$", "The exponents are", "Seconds"] if fact not in compared] == []
    with pytest.raises(InputError, match=r"descriptions: .*'mien'.*'mine'"):
        run_study(study | {"descriptions": {"mien": ""}}, tmp_path, jobs=1)


@pytest.mark.skipif(not has_r() and not os.environ.get("CI"), reason="R is not installed")
def test_the_section_names_r_and_its_packages(tmp_path):
    (tmp_path / "flat.R").write_text("fit <- function(counts, k) matrix(1 / ncol(counts), k, ncol(counts))")
    study = {"replicates": 1, "model": {"n_words": 30, "n_docs": 20}}
    study["estimators"] = [{"name": f"{tmp_path}/flat.R:fit", "label": "flat"}, "corpus-frequency"]
    run_study(study, tmp_path / "out", jobs=1)
    write_paper(tmp_path / "out")
    section = prose(tmp_path / "out")
    assert f"We ran flat in R~{package_version('base')}, with Matrix~" in section
    assert "times compare the languages" in section


def test_edits_and_other_peoples_files_are_kept_and_named(folder):
    paper = folder / "paper"
    paper.mkdir()
    (paper / "main.tex").write_text("mine")
    assert write_paper(folder) == ["main.tex"]
    ours = (paper / "section.tex").read_text()
    (paper / "section.tex").write_text("edited")
    for _ in range(2):
        output = CliRunner().invoke(main, ["report", str(folder), "--paper"]).output
        assert re.findall(r"Kept your version of (\S+),", output) == ["main.tex", "section.tex"]
    assert [(paper / name).read_text() for name in ("main.tex", "section.tex")] == ["mine", "edited"]
    (paper / "section.tex").unlink()
    assert (write_paper(folder), (paper / "section.tex").read_text()) == (["main.tex"], ours)


def test_every_family_of_models_has_a_sentence(tmp_path):
    families = [
        {name: choice} | ({"target_beta": 0.2} if choice.startswith("weak") else {})
        for name in ("topics", "frequencies", "weights", "lengths")
        for choice in get_args(Model.model_fields[name].annotation)
    ]
    others = [{"anchor_mass": 0.3}, {"outlier_share": 0.1, "outlier_length": 7}]
    study = {"replicates": 1, "estimators": ["corpus-frequency"], "grid": [*families, *others]}
    run_study(study | {"model": {"n_words": 300, "n_docs": 50}}, tmp_path, jobs=1)
    write_paper(tmp_path)
    section = (tmp_path / "paper/section.tex").read_text()
    assert "unset" not in section
    assert "is 0.3 in 1 cell." in section
    assert "is 7 in 1 cell." in section
    assert compile_paper(tmp_path / "paper") == []


def test_every_estimator_is_described_and_every_citation_has_an_entry():
    words, entries = ((TEMPLATES / name).read_text() for name in ("words.tex", "references.bib"))
    assert [name for name in ESTIMATORS if f'"{name}": latex(' not in words] == []
    cited = {key for keys in re.findall(r"\\cite[pt]\{(.*?)\}", words) for key in keys.split(",")}
    assert cited | {"morris2019using"} == set(re.findall(r"@\w+\{(\w+),", entries))


def test_every_metric_has_a_name_and_a_definition_that_is_not_code(tmp_path):
    assert [name for name in METRICS if name not in WORDS] == []
    macro = _environment().get_template("words.tex").make_module({"latex": Markup}).metric
    body = "\n\n".join(macro(name, summary_of(metric)) for name, metric in METRICS.items())
    assert re.findall(r"\\_|textasciicircum|textbar|-hat|\bl1\b", body) == []
    assert compile_latex(in_document(tmp_path, rf"\sloppy {body}")) == []


def test_a_store_of_the_first_format_gives_a_paper(tmp_path):
    shutil.copy(DATA / "store-format-1.sqlite", tmp_path / "store.sqlite")
    write_paper(tmp_path)
    assert compile_paper(tmp_path / "paper") == []
