"""The forms that features and labels come in, and the mistakes in them."""

from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import hannan


@pytest.fixture
def flats():
    rng = np.random.default_rng(0)
    size, floor = rng.uniform(20, 120, 60), rng.integers(3, size=60)
    town = rng.choice(["Metz", "Lyon"], 60)
    price = 3 * size + 40 * (town == "Metz") + 9 * (floor == 1) + rng.normal(size=60)
    return pd.DataFrame({"size": size, "floor": floor, "town": town, "price": price})


def test_the_batch_model_finds_features_by_name(flats):
    model = hannan.learn(flats, "price", category="floor").model
    encoded = pd.get_dummies(flats, columns=["floor", "town"], prefix_sep="=")
    expected = model.predict(encoded[list(model.features)].to_numpy(float))
    assert_allclose(model.predict(flats.iloc[:, ::-1]), expected)
    assert_allclose(model.predict(flats.to_dict("records")), expected)
    assert model.predict([{"size": 50, "town": "Nice"}]) == model.predict([{"size": 50}])
    with pytest.raises(hannan.InputError, match="no column 'town'"):
        model.predict(flats.drop(columns="town"))


def test_many_rows_by_name_teach_what_single_rows_do(flats):
    expected, price, model = hannan.learn(flats, "price"), flats.pop("price"), hannan.Regressor()
    rows = flats.to_dict("records")
    said = [*model.learn_many(flats[:20], price[:20]), *model.learn_many(rows[20:40], price[20:40])]
    said += [*model.learn_many(flats.iloc[40:59, ::-1], price[40:59]), model.predict(rows[59])]
    assert_allclose(said, expected.forecast)


def test_dicts_may_have_more_keys_than_a_table_has_columns():
    rows = [{"bias": t % 2} | {f"word {t} {k}": 1 for k in range(30)} for t in range(1000)]
    run = hannan.learn(rows, np.arange(1000) % 2 == 1)
    assert len(run.features) == 30_001
    assert run.forecast[-1] > 0.6 > 0.4 > run.forecast[-2]


def test_dicts_with_labels_times_and_gaps():
    rows = [{"day": date(2025, 1, 9 - t), "x": Decimal(t), "y": t > 3} for t in range(8)]
    del rows[2]["y"], rows[5]["x"]
    run = hannan.learn(rows, "y", time="day")
    assert (run.classes, run.audit().scored_rows) == ([False, True], 7)
    x, y = np.c_[[7, 6, 0, 4, 3, 2, 1, 0]], [1, 1, 1, 1, 0, None, 0, 0]
    assert_allclose(run.forecast[::-1], hannan.learn(x, y, classes=np.arange(2)).forecast)


@pytest.mark.parametrize("target", ["y", np.ones(4)], ids=["named", "apart"])
@pytest.mark.parametrize("last", [{"x": [1]}, {"x": np.inf}, 3], ids=str)
def test_a_bad_dict_is_named(target, last):
    with pytest.raises(hannan.InputError, match="row 3"):
        hannan.learn([*({"x": x, "y": 1} for x in range(3)), last], target)


def test_a_text_file_with_dates_is_learned_in_time_order(flats, tmp_path):
    flats["day"] = pd.date_range("2025-01-01", periods=30).repeat(2)[::-1]
    flats.to_csv(tmp_path / "flats.csv", index=False)
    run = hannan.learn(tmp_path / "flats.csv", "price")
    assert run.forecast[-2:].to_list() == [0, 0]
    assert_allclose(run.forecast, hannan.learn(flats, "price").forecast)


def test_a_row_of_totals_is_no_example(flats):
    flats.loc[60] = [flats["size"].sum(), 0, "Total", flats["price"].sum()]
    with pytest.raises(hannan.InputError, match="row of totals"):
        hannan.learn(flats, "price")


def test_labels_of_a_categorical_type_are_classes(flats):
    assert hannan.learn(flats[["size"]], flats["floor"].astype("category")).classes == [0, 1, 2]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda model: model.learn_many(np.ones((3, 2)), ["c", "d"]), "3 rows but 2 labels"),
        (lambda model: model.learn_many(np.ones((1, 3)), ["c"]), "expected 2 features"),
        (lambda model: model.predict(sparse.csr_array(np.ones((2, 1)))), "one row"),
        (lambda model: model.predict([1, 2], key=[]), "key must be hashable"),
        (lambda model: model.update("c"), "key='waiting'"),
        (lambda model: model.update(["c"], key="waiting"), "class must be hashable"),
    ],
)
def test_a_refused_call_leaves_a_classifier_as_it_was(mistake, message):
    model = hannan.Classifier(classes=["a", "b"])
    model.predict([1, 2], key="waiting")
    with pytest.raises(hannan.InputError, match=message):
        mistake(model)
    model.update(pd.NA, key="waiting")
    assert model.predict_proba([1, 2]) == {"a": 0.5, "b": 0.5}


def test_a_live_model_says_when_it_has_diverged():
    model = hannan.Regressor("ogd", rate=10)
    with pytest.raises(hannan.InputError, match="diverged"):
        model.learn_many(np.full((200, 1), 1e3), np.ones(200))
    with pytest.raises(hannan.InputError, match="diverged"):
        model.predict([1.0])


def test_text_that_looks_alike_is_one_value_and_a_respelled_class_is_refused(tmp_path):
    file = tmp_path / "flats.csv"
    rows = "town,kind\nLe Mans,bon marché\nLe\u00a0Mans,bon marche\u0301\nMetz,cher\n"
    file.write_text(rows, encoding="utf-8")
    run = hannan.learn(file, "kind")
    assert (run.features, run.classes) == (["town=Le Mans", "town=Metz"], ["bon marché", "cher"])
    file.write_text(rows + "Metz,Cher\n", encoding="utf-8")
    with pytest.raises(hannan.InputError, match="line 5, column 'kind': 'Cher' looks like"):
        hannan.learn(file, "kind")
    assert len(hannan.learn(file, "kind", classes=[*run.classes, "Cher"]).classes) == 3


def test_a_days_few_rows_do_not_change_what_the_columns_are(tmp_path):
    def run(*rows):
        file = tmp_path / "day.csv"
        file.write_text("\n".join(["day,size,town,kind", *rows]))
        return hannan.learn(file, "kind", time="day", state=tmp_path / "job")

    first = run("1,50,Metz,small", "2,90,Lyon,large")
    unlabelled = run("3,70,,")
    assert (unlabelled.features, unlabelled.classes) == (first.features, first.classes)
    assert run("4,70,06,").features == [*first.features, "town=06"]
    with pytest.raises(hannan.InputError, match="line 2, column 'size': 'big' is not a number"):
        run("5,big,Metz,")


def test_a_feature_that_is_a_falling_time_is_asked_about():
    size = np.random.default_rng(0).normal(size=30)
    table = pl.DataFrame(
        {"seen": 1_700_000_000 - 3607 * np.arange(30), "size": size, "y": 2 * size}
    )
    with pytest.raises(hannan.InputError, match="'seen'"):
        hannan.learn(table, "y")
    assert hannan.learn(table, "y", time="seen").features == ["size"]
