"""Hauliers' bills in Welsh, a language that the generator lacks, with the buyer on top and the vendor at the foot."""

import random
from datetime import date, timedelta
from decimal import Decimal

from faker import Faker

from tests.reading.sheets import pdf


def haulage_bill(seed):
    """Its PDF, and its right fields. `consignment` is a custom field."""
    rng, fake = random.Random(seed), Faker("en_GB")
    fake.seed_instance(seed)
    vendor = (
        f"{rng.choice(['Cludiant', 'Cerbydau', 'Trafnidiaeth'])} {fake.last_name()} {rng.choice(['Cyf', 'a Meibion'])}"
    )
    customer = f"{fake.last_name()} {rng.choice(['Foods', 'Timber', 'Supplies', 'Brewery'])} Ltd"
    carried = date(2026, 1, 1) + timedelta(rng.randrange(200))
    issued = carried + timedelta(rng.randrange(2, 20))
    due = issued + timedelta(rng.choice([14, 30]))
    number, order, account, consignment = (
        f"{rng.choice(['', 'K', 'T-'])}{rng.randrange(10**4, 10**6)}" for _ in range(4)
    )
    amounts = [Decimal(rng.randrange(4000, 90000)) / 100 for _ in range(rng.randrange(1, 4))]
    net = sum(amounts)
    tax = round(net / 5, 2)
    facts = [
        ("Rhif y cyfrif", account),
        ("Rhif y llwyth", consignment),
        ("Eich archeb", order),
        ("Rhif yr anfoneb", number),
        ("Dyddiad cludo", f"{carried:%d.%m.%Y}"),
        ("Dyddiad cyhoeddi", f"{issued:%d.%m.%Y}"),
        ("I'w dalu erbyn", f"{due:%d.%m.%Y}"),
    ]
    rng.shuffle(facts)
    left, top, in_columns = rng.uniform(35, 70), rng.uniform(760, 800), rng.random() < 0.5
    texts = [
        (left, top - 14 * at, text)
        for at, text in enumerate([customer, fake.street_name(), fake.city(), fake.postcode()])
    ]
    for at, (caption, value) in enumerate(facts):
        x, y = (left + 125 * (at % 4), top - 110 - 40 * (at // 4)) if in_columns else (310, top - 40 - 16 * at)
        texts += [(x, y, caption), (x, y - 14, value) if in_columns else (x + 115, y, value)]
    rows = [("Taith", "Swm"), *((f"{fake.city()} i {fake.city()}", f"{amount:.2f}") for amount in amounts), ("", "")]
    rows += [("Cyn treth", f"{net:.2f}"), ("TAW 20%", f"{tax:.2f}"), ("Cyfanswm", f"£{net + tax:.2f}")]
    for at, (text, amount) in enumerate(rows):
        texts += [(left if at <= len(amounts) else 340, top - 230 - 18 * at, text), (470, top - 230 - 18 * at, amount)]
    foot = rng.uniform(70, 300)
    texts += [
        (left, foot, "Taler i"),
        (left + 60, foot, vendor),
        (left + 60, foot - 14, f"{fake.city()} {fake.postcode()}"),
    ]

    def draw(canvas):
        canvas.setFont(rng.choice(["Helvetica", "Times-Roman"]), 10)
        for x, y, text in texts:
            canvas.drawString(x, y, text)

    fields = {"vendor_name": vendor, "customer_name": customer, "invoice_number": number, "po_number": order}
    fields |= {"issue_date": str(issued), "due_date": str(due), "currency": "GBP", "consignment": consignment}
    fields |= {"subtotal": f"{net:.2f}", "tax": f"{tax:.2f}", "total": f"{net + tax:.2f}"}
    return pdf(draw, size=(595, 842), invariant=True), fields


def correction(record, fields):
    """The line of `review --apply` that a careful person would give."""
    extra = dict.fromkeys(record["fields"].keys() - fields.keys() - {"vendor_address"})
    return {"id": record["id"], "type": "invoice", "fields": fields | extra, "status": "accepted"}
