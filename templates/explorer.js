(() => {
  const form = document.getElementById("explorer");
  const data = JSON.parse(document.getElementById("explorer-data").textContent);
  const field = form.elements;
  const percent = (part, whole) => (whole ? `${((100 * part) / whole).toFixed(1)}%` : "undefined");

  function update() {
    const at = field.position.valueAsNumber;
    const [tp, fp, fn, tn] = ["tp", "fp", "fn", "tn"].map((cell) => {
      field[cell].value = data.rows[cell][at].toLocaleString("en");
      return (data.weighted ?? data.rows)[cell][at];
    });
    const whole = tp + fp + fn + tn;
    field.threshold.value = Number(data.thresholds[at].toPrecision(8));
    field.position.setAttribute("aria-valuetext", field.threshold.value);
    field.precision.value = percent(tp, tp + fp);
    field.recall.value = percent(tp, tp + fn);
    field.flagged.value = percent(tp + fp, whole);
    const [alarm, miss] = [field.false_positive.valueAsNumber, field.false_negative.valueAsNumber];
    const others = tp * (data.costs.true_positive ?? 0) + tn * (data.costs.true_negative ?? 0);
    // Costs that vary by row cannot be typed in, so two empty boxes mean the declared ones.
    const declared = Number.isNaN(alarm) && Number.isNaN(miss) && data.declared;
    const cost = declared ? data.declared[at] : (fp * alarm + fn * miss + others) / whole;
    field.cost.value = Number.isNaN(cost) ? "–" : cost.toLocaleString("en", { maximumSignificantDigits: 4 });
  }

  const start = data.thresholds.findIndex((threshold) => threshold >= data.start);
  field.position.value = data.start === null || start < 0 ? data.thresholds.length >> 1 : start;
  form.addEventListener("input", update);
  form.addEventListener("submit", (event) => event.preventDefault());
  update();
  form.hidden = false;
})();
