import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    operations = (
        migrations.CreateModel(
            name="Article",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("published", models.DateField()),
            ],
        ),
        migrations.CreateModel(
            name="Product",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("slug", models.SlugField(allow_unicode=True, unique=True)),
                ("for_sale", models.BooleanField(default=True)),
                ("languages", models.CharField(default="en de fr", max_length=20)),
                ("updated", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
    )
