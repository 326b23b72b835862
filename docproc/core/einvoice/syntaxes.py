"""Where CII and UBL keep each value, as XPaths without namespaces. Of several paths, the first with a value counts."""

from typing import NamedTuple

Paths = dict[str, tuple[str, ...]]


class Syntax(NamedTuple):
    header: Paths
    address: tuple[str, ...]  # each part, in the order of an envelope
    lines: str
    line: Paths
    taxes: str
    tax: Paths


# ZUGFeRD 1 has the shape of today's CII under other names.
_DOCUMENT = "(ExchangedDocument|HeaderExchangedDocument)"
_TRADE = "(SupplyChainTradeTransaction|SpecifiedSupplyChainTradeTransaction)"
_AGREEMENT = f"({_TRADE}/ApplicableHeaderTradeAgreement|{_TRADE}/ApplicableSupplyChainTradeAgreement)"
_SETTLEMENT = f"({_TRADE}/ApplicableHeaderTradeSettlement|{_TRADE}/ApplicableSupplyChainTradeSettlement)"
_SUMS = f"{_SETTLEMENT}/*[contains(name(), 'MonetarySummation')]"
_SELLER = f"{_AGREEMENT}/SellerTradeParty"
_ISSUED = (f"{_DOCUMENT}/IssueDateTime/*", f"{_DOCUMENT}/IssueDateTime")

CII = Syntax(
    header={
        "type_code": (f"{_DOCUMENT}/TypeCode",),
        "vendor_name": (f"{_SELLER}/Name",),
        "trading_name": (f"{_SELLER}/SpecifiedLegalOrganization/TradingBusinessName",),
        "vendor_tax_id": (
            f"{_SELLER}/SpecifiedTaxRegistration/ID[@schemeID='VA' or @schemeID='VAT']",
            f"{_SELLER}/SpecifiedTaxRegistration/ID",
        ),
        "customer_name": (f"{_AGREEMENT}/BuyerTradeParty/Name",),
        "invoice_number": (f"{_DOCUMENT}/ID",),
        "po_number": (f"{_AGREEMENT}/BuyerOrderReferencedDocument/*[self::IssuerAssignedID or self::ID]",),
        "issue_date": _ISSUED,
        "issue_time": _ISSUED,
        "due_date": (f"{_SETTLEMENT}/SpecifiedTradePaymentTerms/DueDateDateTime/*",),
        "currency": (f"{_SETTLEMENT}/InvoiceCurrencyCode", f"{_SUMS}/GrandTotalAmount/@currencyID"),
        "line_total": (f"{_SUMS}/LineTotalAmount",),
        "subtotal": (f"{_SUMS}/TaxBasisTotalAmount",),
        "tax": (f"{_SUMS}/TaxTotalAmount",),
        "discount": (f"{_SUMS}/AllowanceTotalAmount",),
        "shipping": (f"{_SUMS}/ChargeTotalAmount",),
        "rounding": (f"{_SUMS}/RoundingAmount",),
        "total": (f"{_SUMS}/GrandTotalAmount",),
        "prepaid": (f"{_SUMS}/TotalPrepaidAmount",),
        "amount_due": (f"{_SUMS}/DuePayableAmount",),
        "iban": (f"{_SETTLEMENT}/SpecifiedTradeSettlementPaymentMeans/PayeePartyCreditorFinancialAccount/IBANID",),
        "payment_reference": (f"{_SETTLEMENT}/PaymentReference",),
    },
    address=tuple(
        f"{_SELLER}/PostalTradeAddress/{part}"
        for part in ("LineOne", "LineTwo", "LineThree", "PostcodeCode", "CityName")
    ),
    # A group's heading repeats the amounts of its details.
    lines=f"{_TRADE}/IncludedSupplyChainTradeLineItem[not(*/LineStatusReasonCode[.='GROUP' or .='INFORMATION'])]",
    line={
        "description": ("SpecifiedTradeProduct/Name", "SpecifiedTradeProduct/Description"),
        "quantity": ("*/BilledQuantity",),
        "unit_price": ("*/NetPriceProductTradePrice/ChargeAmount",),
        "priced_quantity": ("*/NetPriceProductTradePrice/BasisQuantity",),
        "amount": ("*/*/LineTotalAmount",),
    },
    taxes=f"{_SETTLEMENT}/ApplicableTradeTax",
    tax={
        "rate": ("RateApplicablePercent", "ApplicablePercent"),
        "base": ("BasisAmount",),
        "amount": ("CalculatedAmount",),
    },
)

_SUPPLIER, _CUSTOMER = "AccountingSupplierParty/Party", "AccountingCustomerParty/Party"

UBL = Syntax(
    header={
        "type_code": ("InvoiceTypeCode", "CreditNoteTypeCode"),
        "vendor_name": (f"{_SUPPLIER}/PartyLegalEntity/RegistrationName", f"{_SUPPLIER}/PartyName/Name"),
        "trading_name": (f"{_SUPPLIER}/PartyName/Name",),
        "vendor_tax_id": (
            f"{_SUPPLIER}/PartyTaxScheme[TaxScheme/ID='VAT']/CompanyID",
            f"{_SUPPLIER}/PartyTaxScheme/CompanyID",
        ),
        "customer_name": (f"{_CUSTOMER}/PartyLegalEntity/RegistrationName", f"{_CUSTOMER}/PartyName/Name"),
        "invoice_number": ("ID",),
        "po_number": ("OrderReference/ID[.!='NA']",),  # what Peppol prescribes for none
        "issue_date": ("IssueDate",),
        "issue_time": ("IssueTime",),
        "due_date": ("DueDate", "PaymentMeans/PaymentDueDate", "PaymentTerms/PaymentDueDate"),
        "currency": ("DocumentCurrencyCode", "LegalMonetaryTotal/PayableAmount/@currencyID"),
        "line_total": ("LegalMonetaryTotal/LineExtensionAmount",),
        # The Danish OIOUBL keeps the tax there.
        "subtotal": ("LegalMonetaryTotal[not(starts-with(../CustomizationID, 'OIOUBL'))]/TaxExclusiveAmount",),
        "tax": ("TaxTotal/TaxAmount",),
        "discount": ("LegalMonetaryTotal/AllowanceTotalAmount",),
        "shipping": ("LegalMonetaryTotal/ChargeTotalAmount",),
        "rounding": ("LegalMonetaryTotal/PayableRoundingAmount",),
        "total": ("LegalMonetaryTotal/TaxInclusiveAmount",),
        "prepaid": ("LegalMonetaryTotal/PrepaidAmount",),
        "amount_due": ("LegalMonetaryTotal/PayableAmount",),
        "iban": ("PaymentMeans/PayeeFinancialAccount/ID",),
        "payment_reference": ("PaymentMeans/PaymentID",),
    },
    address=tuple(
        f"{_SUPPLIER}/PostalAddress/{part}"
        for part in (
            "StreetName",
            "BuildingNumber",
            "AdditionalStreetName",
            "AddressLine/Line",
            "PostalZone",
            "CityName",
        )
    ),
    lines="InvoiceLine|CreditNoteLine",
    line={
        "description": ("Item/Name", "Item/Description"),
        "quantity": ("InvoicedQuantity", "CreditedQuantity"),
        "unit_price": ("Price/PriceAmount",),
        "priced_quantity": ("Price/BaseQuantity",),
        "amount": ("LineExtensionAmount",),
    },
    taxes="TaxTotal/TaxSubtotal",
    tax={"rate": ("TaxCategory/Percent", "Percent"), "base": ("TaxableAmount",), "amount": ("TaxAmount",)},
)
