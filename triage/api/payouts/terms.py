"""Terms, bounty tables, campaigns, and what others would have cost."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.fields import DayField, MomentField
from triage.api.generic import DetailApi, ListApi, ModelApi
from triage.api.payouts.base import AmountField
from triage.api.payouts.weighing import weighs
from triage.common.errors import BadInput
from triage.findings.states import Severity
from triage.payouts.models import BountyTable, Campaign, Terms
from triage.payouts.rules import Rates, terms_of
from triage.payouts.terms import MAX_MULTIPLIER, POLICY_FIELDS
from triage.payouts.what_if import cost_compare
from triage.programs.access import Right
from triage.programs.assets import asset_named
from triage.workflows.payouts import terms


class TermsApi(ModelApi):
    write_right = Right.MANAGE

    def asset(self, given: dict[str, Any]) -> Any:
        return asset_named(self.program, given["asset"]) if given.get("asset") else None

    def rates(self, given: list[dict[str, Any]]) -> Rates:
        rates: dict[tuple[int | None, str], tuple[int, int]] = {}
        for rate in given:
            key = (asset := self.asset(rate)) and asset.pk, rate["severity"]
            amounts = rate["low"], rate.get("high", rate["low"])
            if rates.setdefault(key, amounts) != amounts:
                raise BadInput(f"“{rate['severity']}” has two rates for the same asset.", field="rates")
        return rates


class TermsSerializer(s.ModelSerializer):
    budget = AmountField(allow_null=True)
    budget_starts = DayField(allow_null=True)
    budget_ends = DayField(allow_null=True)
    thanks = AmountField()
    minimum_payout = AmountField()
    paypal_item_limit = AmountField(allow_null=True)
    platform_channels = s.ListField(child=s.CharField())
    wise_columns = s.ListField(child=s.CharField())

    class Meta:
        model = Terms
        exclude = ["id", "program"]
        read_only_fields = ["currency"]


class PayoutTerms(TermsApi):
    serializer_class = TermsSerializer

    @extend_schema(summary="Read the budget's period, the policy and the controls")
    def get(self, request: Request, slug: str) -> Response:
        return self.show(terms_of(self.program))

    @weighs("Change them, and recompute what is unpaid", TermsSerializer)
    def patch(self, request: Request, slug: str) -> Response:
        terms.set_terms(actor=self.actor, program=self.program, **self.given(TermsSerializer, partial=True))
        return self.get(request, slug)


class RateSerializer(s.Serializer):
    asset = s.CharField(
        required=False, allow_null=True, help_text="Null for all assets with no rate of their own."
    )
    severity = s.ChoiceField(Severity.choices)
    low = AmountField()
    high = AmountField(required=False, help_text="The top of a range; by default the same as `low`.")


class BountyTableSerializer(s.Serializer):
    id = s.IntegerField(read_only=True)
    effective_from = MomentField(required=False, allow_null=True, help_text="By default, from now on.")
    rates = RateSerializer(many=True)


@extend_schema(summary="List the versions of the bounty table")
class BountyTables(TermsApi, ListApi):
    queryset = BountyTable.objects.prefetch_related("rates__asset")
    serializer_class = BountyTableSerializer

    @weighs("Add a version: the whole table")
    def post(self, request: Request, slug: str) -> Response:
        given = self.given(BountyTableSerializer)
        rates, starts = self.rates(given["rates"]), given.get("effective_from")
        terms.set_table(actor=self.actor, program=self.program, rates=rates, effective_from=starts)
        return Response(status=204)


@extend_schema(summary="Read a version of the bounty table")
class OneTable(TermsApi, DetailApi):
    queryset = BountyTables.queryset
    serializer_class = BountyTableSerializer

    @weighs("Correct a version. `rates` is the whole table", BountyTableSerializer)
    def patch(self, request: Request, slug: str, pk: int) -> Response:
        self.get_object()
        given = self.given(BountyTableSerializer, partial=True)
        if "rates" in given:
            given["rates"] = self.rates(self.given(BountyTableSerializer)["rates"])
        return self.show(terms.correct_table(actor=self.actor, program=self.program, table_id=pk, **given))

    @weighs("Remove a version")
    def delete(self, request: Request, slug: str, pk: int) -> Response:
        terms.remove_table(actor=self.actor, program=self.program, table_id=pk)
        return Response(status=204)


class CampaignSerializer(s.ModelSerializer):
    starts_at = MomentField()
    ends_at = MomentField()
    multiplier = s.DecimalField(None, None, help_text=f"Above 0, and at most {MAX_MULTIPLIER}.")
    asset = s.CharField(required=False, allow_null=True)

    class Meta:
        model = Campaign
        exclude = ["program"]


@extend_schema(summary="List campaigns")
class Campaigns(TermsApi, ListApi):
    queryset = Campaign.objects.select_related("asset")
    serializer_class = CampaignSerializer

    @weighs("Add a campaign, or replace that of this name", CampaignSerializer)
    def post(self, request: Request, slug: str) -> Response:
        given = self.given(CampaignSerializer)
        campaign = terms.set_campaign(
            actor=self.actor, program=self.program, **given | {"asset": self.asset(given)}
        )
        return self.show(campaign)


@extend_schema(summary="Read a campaign")
class OneCampaign(TermsApi, DetailApi):
    queryset = Campaigns.queryset
    serializer_class = CampaignSerializer

    @weighs("Change a campaign", CampaignSerializer)
    def patch(self, request: Request, slug: str, pk: int) -> Response:
        self.get_object()
        given = self.given(CampaignSerializer, partial=True)
        if "asset" in given:
            given["asset"] = self.asset(given)
        return self.show(terms.save_campaign(actor=self.actor, program=self.program, campaign_id=pk, **given))

    @weighs("Remove a campaign")
    def delete(self, request: Request, slug: str, pk: int) -> Response:
        terms.remove_campaign(actor=self.actor, program=self.program, campaign_id=pk)
        return Response(status=204)


class OtherTerms(s.ModelSerializer):
    thanks = AmountField(required=False)
    rates = RateSerializer(many=True, required=False, help_text="A whole table, for all dates.")

    class Meta:
        model = Terms
        fields = [*sorted(POLICY_FIELDS), "rates"]


class CostSerializer(s.Serializer):
    total = AmountField()
    reporters = s.IntegerField()
    by_severity = s.DictField(child=AmountField())


class CostMove(s.Serializer):
    finding = s.IntegerField(source="finding_id")
    now = AmountField()
    other = AmountField()


class CostComparison(s.Serializer):
    findings = s.IntegerField()
    now = CostSerializer()
    other = CostSerializer()
    largest = CostMove(many=True)


class WhatIf(TermsApi):
    @extend_schema(
        summary="Price the accepted findings by other terms; changes nothing",
        request=OtherTerms,
        responses=CostComparison,
    )
    def post(self, request: Request, slug: str) -> Response:
        given = self.given(OtherTerms)
        rates = self.rates(given["rates"]) if "rates" in given else None
        policy = {name: given[name] for name in POLICY_FIELDS & given.keys()}
        return self.answer(CostComparison, cost_compare(self.actor, self.program, policy=policy, rates=rates))
