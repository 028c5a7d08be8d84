from datetime import date, datetime, timezone

from django.db import migrations


def stock(apps, _):
    products, articles = (apps.get_model("shop", name).objects for name in ("Product", "Article"))
    updated = datetime(2026, 3, 4, 23, 30, tzinfo=timezone.utc)
    products.create(slug="teapot", updated=updated)
    products.create(slug="théière", updated=updated, languages="de fr")
    products.create(slug="samovar", updated=updated, for_sale=False)
    articles.create(published=date(2026, 1, 15))


class Migration(migrations.Migration):
    dependencies = (("shop", "0001_initial"),)
    operations = (migrations.RunPython(stock),)
