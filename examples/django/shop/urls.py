from django.conf.urls.i18n import i18n_patterns
from django.contrib.sitemaps.views import sitemap
from django.http import HttpResponse
from django.urls import include, path

from .sitemaps import sitemaps


def page(request, **_):
    return HttpResponse(request.path, content_type="text/plain")


urlpatterns = [
    path("", include("hugesitemap.django.urls")),
    path("django-sitemap.xml", sitemap, {"sitemaps": sitemaps}),  # Only to compare.
    path("", page, name="home"),
    path("about", page, name="about"),
    path("articles/<int:pk>/", page, name="article"),
    *i18n_patterns(path("products/<str:slug>/", page, name="product")),
]
