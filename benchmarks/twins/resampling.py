"""Twins that were oversampled before the split, or after it and on the training rows only."""

import pandas as pd
from imblearn.combine import SMOTEENN, SMOTETomek
from imblearn.over_sampling import ADASYN, SMOTE, SMOTENC, SVMSMOTE, BorderlineSMOTE

from . import tables
from .writer import Pair

SAMPLERS = [
    ("loans-smote", tables.loans, SMOTE(sampling_strategy=0.25)),
    ("loans-borderline", tables.loans, BorderlineSMOTE()),
    ("loans-nominal", tables.loans, SMOTENC(["category"], sampling_strategy=0.5)),
    ("credit-adasyn", tables.credit, ADASYN()),
    ("credit-tomek", tables.credit, SMOTETomek()),
    ("diabetes-svm", tables.diabetes, SVMSMOTE()),
    ("diabetes-integers", tables.diabetes, SMOTE()),  # integer columns are truncated back to integers
    ("jobs-smote", tables.jobs, SMOTE(k_neighbors=10)),
    ("jobs-edited", tables.jobs, SMOTEENN()),
    ("flowers-smote", tables.flowers.head(120), SMOTE(k_neighbors=3)),
]


def resample(rows, sampler):
    inputs, outcomes = sampler.set_params(random_state=0).fit_resample(rows.drop(columns="y"), rows.y)
    return inputs.assign(y=outcomes)


def pairs():
    for name, source, sampler in SAMPLERS:
        table = source.dropna().drop(columns=[] if "nominal" in name else "category", errors="ignore")
        if "integers" not in name:
            table = table.astype(dict.fromkeys(table.drop(columns="y").select_dtypes("number"), float))
        test = tables.split(table).query("split == 'test'")
        train = resample(table.drop(test.index), sampler).assign(split="train")
        yield Pair(name, tables.split(resample(table, sampler)), pd.concat([train, test]))
