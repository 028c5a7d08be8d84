from django.db import models
from django.urls import reverse
from django.utils import timezone


class Product(models.Model):
    slug = models.SlugField(unique=True, allow_unicode=True)
    for_sale = models.BooleanField(default=True)
    languages = models.CharField(max_length=20, default="en de fr")
    updated = models.DateTimeField(default=timezone.now)

    def get_absolute_url(self):
        return reverse("product", args=[self.slug])


class Article(models.Model):
    published = models.DateField()

    def get_absolute_url(self):
        return reverse("article", args=[self.pk])
